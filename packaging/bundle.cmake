# Makes the build folder a bundle each time that the program is linked. See src/core/bundle.h.
set(bundle_descriptor 251)  # Clear of the numbers that shells and their scripts use.
target_compile_definitions(ladle_core PRIVATE LADLE_BUNDLE_DESCRIPTOR=${bundle_descriptor})
target_link_libraries(ladle_core PRIVATE ${CMAKE_DL_LIBS})
list(TRANSFORM parts REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE part_files)
set_target_properties(ladle PROPERTIES
  BUILD_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/mariadb"
  ENABLE_EXPORTS ON
  LINK_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/bundle.sh;${part_files}")
add_dependencies(ladle ${parts})
add_custom_command(TARGET ladle POST_BUILD VERBATIM
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/bundle.sh ${sasl_PREFIX} ${CMAKE_BINARY_DIR} ${bundle_descriptor})
