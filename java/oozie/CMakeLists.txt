# The jar that takes the place of Sqoop's in Oozie's sharelib. It is part of the bundle.
find_package(Java 9 REQUIRED COMPONENTS Development)
include(UseJava)
set(CMAKE_JAVA_COMPILE_FLAGS --release 8 -Xlint:all,-options -Werror -J-XX:TieredStopAtLevel=1)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.java)
add_jar(oozie SOURCES ${sources} OUTPUT_NAME ladle-oozie OUTPUT_DIR ${CMAKE_BINARY_DIR}/share/ladle)
add_dependencies(ladle oozie)
