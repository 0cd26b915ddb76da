# The plug-ins that come with Ladle. Each runs on its service's own client, which the site provides.
set(installed ${CMAKE_BINARY_DIR}/share/ladle/connectors)
foreach(file accumulo/accumulo accumulo/accumulo.json couchbase/couchbase couchbase/couchbase.json)
  get_filename_component(name ${file} NAME)
  configure_file(${file} ${installed}/${name} COPYONLY)
endforeach()
configure_file(couchbase/couchbase_plugin.py ${installed}/couchbase.d/couchbase_plugin.py COPYONLY)

# The declarations stand in for Accumulo's jars. The compiler only reads them.
find_package(Java 9 REQUIRED COMPONENTS Development)
include(UseJava)
set(CMAKE_JAVA_COMPILE_FLAGS --release 8 -Xlint:all,-options -Werror -J-XX:TieredStopAtLevel=1 -implicit:none
  -sourcepath ${CMAKE_CURRENT_SOURCE_DIR}/accumulo/declarations)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS accumulo/java/*.java)
add_jar(accumulo SOURCES ${sources} OUTPUT_NAME ladle-accumulo OUTPUT_DIR ${installed}/accumulo.d)
add_dependencies(ladle accumulo)
