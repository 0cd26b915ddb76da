# The unit tests replay the targets' inputs, with no need of clang.
set(targets commands.cpp files.cpp logs.cpp pages.cpp targets.cpp wire.cpp)
target_sources(ladle_unit_tests PRIVATE ${targets} replay_test.cpp)

# ladle_fuzz has the parsers compiled again, by clang with sanitizers. They come first in the link, and so take the place
# of their copies in the layers, which supply the rest.
add_executable(ladle_fuzz EXCLUDE_FROM_ALL ${targets} main.cpp)
set_source_files_properties(${targets} main.cpp PROPERTIES UNITY_GROUP targets)

function(fuzz_sources folder)
  list(TRANSFORM ARGN REPLACE ".+" "${CMAKE_SOURCE_DIR}/src/${folder}/\\0.cpp")
  target_sources(ladle_fuzz PRIVATE ${ARGN})
  string(MAKE_C_IDENTIFIER ${folder} group)
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${group})
endfunction()

fuzz_sources(core properties secret stream_decoder strings)
fuzz_sources(types array column convert parse print utf8 zone)
fuzz_sources(db cells query_shape url)
fuzz_sources(db/mysql binlog binlog_json binlog_position binlog_rows binlog_statement binlog_values decode)
fuzz_sources(db/postgres decode heap_page messages pgoutput)
# The two compilers lay out ordered_json differently, so each of its users that a target reaches must be here.
fuzz_sources(format avro_schema compressed_stream compressor cursor limits lzo lzop row_decoder)
fuzz_sources(format/avro container decode fields long_decimal reader)
fuzz_sources(format/lines json_lines)
fuzz_sources(format/lob lob_file reference)
fuzz_sources(format/sequence container decode header reader)
fuzz_sources(format/sqoop2 csv reader)
fuzz_sources(format/text hive reader spelling splitter syntax typing)
fuzz_sources(connector file_columns)
fuzz_sources(connector/directory text_layout text_rows)
fuzz_sources(shell grammar syntax words)
fuzz_sources(option arguments rules settings values)
fuzz_sources(cli options_file rules)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
set_target_properties(ladle_fuzz PROPERTIES
  CXX_COMPILER_LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/with_clang.sh
  CXX_LINKER_LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/with_clang.sh
  EXPORT_COMPILE_COMMANDS OFF
  UNITY_BUILD_MODE GROUP)
target_compile_options(ladle_fuzz PRIVATE ${sanitizers} -O1 -gline-tables-only -w -D_GLIBCXX_ASSERTIONS)
target_link_options(ladle_fuzz PRIVATE ${sanitizers} LINKER:--allow-multiple-definition)
target_link_libraries(ladle_fuzz PRIVATE ladle_cli PkgConfig::libmariadb)
load_parts_from_build(ladle_fuzz)
target_link_libraries(ladle_unit_tests PRIVATE PkgConfig::libmariadb)
