# The tests preload this into Hadoop.
add_library(loopback_only MODULE loopback_only.cpp)
set_target_properties(loopback_only PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_link_libraries(loopback_only PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(ladle loopback_only)
