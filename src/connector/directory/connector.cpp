#include "connector/directory/connector.h"

#include <random>

#include "connector/dataset.h"
#include "connector/directory/new_files.h"
#include "connector/directory/sink.h"
#include "connector/directory/source.h"
#include "connector/directory/stream.h"
#include "connector/directory/writer.h"
#include "engine/reach.h"
#include "option/rules.h"
#include "option/settings.h"
#include "option/shared.h"
#include "option/values.h"
#include "storage/locator/locate.h"

namespace ladle {
namespace {

using namespace group;

// clang-format off
constexpr auto kOfDirectories = std::to_array<Option>({
    Option{"as-csvfile", "", kImport | kExport | kCat | kNew, "CSV with a header, in which NULL is an empty field and an empty string has quotes"}.excluding("as-jsonfile as-textfile as-parquetfile as-avrodatafile as-sequencefile as-orcfile"),
    Option{"as-jsonfile", "", kImport | kExport | kCat | kNew, "JSON, with one object on each line"}.excluding("as-textfile as-parquetfile as-avrodatafile as-sequencefile as-orcfile"),
    Option{"partition-by", "LIST", kImport | kNew, "Write the rows to KEY=VALUE folders, by these columns"}.excluding("merge-key"),
});

constexpr auto kReadingFiles = std::to_array<Option>({
    {"export-dir", "PATH", kExport, "The file, directory or glob to read"},
    {"input-encoding", "NAME", kExport | kMainframe | kOurs, "The character set of text files; UTF-8 by default"},
    Option{"input-decimal-mark", "CHAR", kExport | kOurs, "A comma or a point; the other may then separate thousands"}.one_of(", ."),
    {"input-date-format", "PATTERN", kExport | kOurs, "The layout of dates in text, such as dd/MM/yyyy"},
    Option{"input-header", "yes|no", kExport | kOurs, "Whether each text file starts with a row of names; by default it is detected"}.one_of("yes no"),
    Option{"input-epoch-unit", "seconds|millis|micros|nanos", kExport | kOurs, "What an integer counts from 1970, for a date or timestamp column"}.one_of("seconds millis micros nanos"),
    {"new-files", "", kNew, "Read each file only once"},
});
// clang-format on

class DirectoryOrigin final : public Origin {
 public:
  DirectoryOrigin(const Arguments& arguments, const Location& dataset)
      : spec_{.dataset = dataset,
              .format = format_options(arguments, ""),
              .encoding = arguments.text("input-encoding"),
              .decimal_mark = arguments.text("input-decimal-mark"),
              .date_format = arguments.text("input-date-format"),
              .epoch_unit = arguments.text("input-epoch-unit"),
              .has_header = arguments.value("input-header").transform([](const auto& a) { return a == "yes"; })},
        takes_new_files_(arguments.has("new-files")) {
    // Sqoop took any long for milliseconds.
    if (spec_.epoch_unit.empty() && allows_what_sqoop_did(transfer_options(arguments).allowed_losses))
      spec_.epoch_unit = "millis";
    const auto record = jar_record_class(arguments);
    if (spec_.format.format == FileFormat::kText)
      hive_replacement_ = (record ? record->output : spec_.format.text).hive_replacement;
    if (!arguments.has("sqoop2-files")) spec_.format.text = reading_text_options(arguments, record);
    if (record) spec_.record_columns = record->schema;
  }

  std::string shown() const override { return spec_.dataset.shown(); }

  std::unique_ptr<Source> open(const ReadRequest& request, const std::stop_token& /*stop*/) const override {
    Listing listing{.hive_replacement = hive_replacement_};
    if (takes_new_files_) {
      const Position from = request.position.value_or(Position());
      NewFiles fresh = find_new_files(spec_.dataset, from);
      listing.files = std::move(fresh.files);
      listing.advance = {.from = from, .next = std::move(fresh.next), .commits_without_rows = true};
    } else {
      listing.files = data_files(spec_.dataset);
    }
    if (request.rereads && !can_be_read_again(listing.files))
      fail(ErrorKind::kUsage, "'{}' is a pipe, and verify needs files.", shown());
    return open_file_source(spec_, std::move(listing), request);
  }

  Trial trial(const ReadRequest& /*request*/, const std::stop_token& /*stop*/) const override {
    const auto run = [this] {
      const std::vector<Location> found = data_files(spec_.dataset);
      for (const Location& file : found) {
        // A pipe would lose what is read, and HDFS checks the rights only then.
        std::array<char, 1> first{};
        if (!file.version.empty()) file.open()->read_at(0, first);
      }
      return fmt::format("{} files can be read in {}.", found.size(), shown());
    };
    return {.subject = "Files", .run = run};
  }

 private:
  FileSourceSpec spec_;
  bool takes_new_files_;
  std::optional<std::string> hive_replacement_;
};

bool is_standard_output(const Arguments& arguments) { return arguments.text("target-dir") == "-"; }

Location dataset_of(const Arguments& arguments, const Situation& situation) {
  const auto given = arguments.value("export-dir");
  return given ? locate(*given, arguments.properties()) : target_directory(arguments, situation.table);
}

void check_directory(const Arguments& arguments, const Situation& situation) {
  if (arguments.has("query") && !arguments.has("target-dir"))
    fail(ErrorKind::kUsage, "Must specify destination with --target-dir, since a --query has no name.");
  if (situation.is_remote) require_reach(dataset_of(arguments, situation));
}

void check_directory_sink(const Arguments& arguments, const Situation& situation) {
  if (is_standard_output(arguments)) {
    refuse_options(arguments, {"append", "delete-target-dir", "replace", "merge-key", "partition-by", "validate"},
                   "with standard output");
    if (arguments.text("report") == "-") refuse_options(arguments, {"report"}, "on standard output, beside the rows");
    if (situation.is_remote) refuse_remote_tasks("Tasks on YARN cannot write to standard output");
  }
  check_directory(arguments, situation);
  if (arguments.has("partition-by") && parse_list(arguments.text("partition-by")).empty())
    fail(ErrorKind::kUsage, "--partition-by names no column.");
  if (!is_self_describing_text(format_options(arguments, "").format)) return;
  for (const Option& option : kWritingText.options)
    refuse_options(arguments, {option.name}, "with CSV or JSON, which hold every value by rules of their own");
}

std::unique_ptr<Origin> make_directory_origin(const Arguments& arguments, const Situation& situation) {
  return std::make_unique<DirectoryOrigin>(arguments, dataset_of(arguments, situation));
}

// All but its last five digits, which a file's number takes the place of.
std::string most_of_a_uuid() {
  std::random_device random;
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:07x}", random(), random() >> 16, random() >> 20,
                     0x8000 | (random() >> 18), random() >> 4);
}

bool holds_anything(const Location& directory) {
  const auto found = directory.files->stat(directory.path);
  return found && (!found->is_directory || !directory.files->list(directory.path).empty());
}

// Sqoop 2 named its files at random, and took an empty directory for a missing one.
void follow_sqoop2(DirectorySpec& spec, const std::stop_token& stop) {
  spec.inline_lob_limit = INT64_MAX;
  spec.basename = most_of_a_uuid();
  spec.task_mark = "";
  spec.mark_success = false;
  if (spec.mode != TargetMode::kCreate || !spec.target.files->stat(spec.target.path)) return;
  spec.mode = TargetMode::kAppend;
  if (!holds_anything(spec.target)) return;
  // This undoes what a killed run had half published.
  const StagedDirectory settled(spec.target, TargetMode::kAppend, stop);
  if (holds_anything(spec.target)) {
    fail(ErrorKind::kUsage, "The output directory '{}' is not empty. To add to it, set the job's append mode.",
         spec.target.shown());
  }
}

class DirectoryDestination final : public Destination {
 public:
  DirectoryDestination(const Arguments& arguments, const std::string& table)
      : spec_(directory_spec(arguments, table)),
        schema_folder_(arguments.value("outdir").value_or(".")),
        is_sqoop2s_(arguments.has("sqoop2-files")),
        takes_changes_(arguments.text("incremental") == "lastmodified") {
    spec_.target = target_directory(arguments, table);
    spec_.partition_by = parse_list(arguments.text("partition-by"));
  }

  std::string shown() const override { return spec_.target.shown(); }

  std::unique_ptr<Sink> open(WriteRequest request, const std::stop_token& stop) const override {
    DirectorySpec spec = spec_;
    spec.mode = request.mode;
    spec.validate = request.validate;
    if (request.upkeep && request.upkeep->has_changes()) spec.may_widen = spec.columns_are_in_place = true;
    if (is_sqoop2s_) follow_sqoop2(spec, stop);
    if (!request.is_rehearsal) check_target(request);
    return open_directory_sink(std::move(spec), std::move(request), schema_folder_, stop);
  }

  // A sink that is never committed leaves nothing.
  std::vector<Trial> trials(const Prepare& prepare, const std::stop_token& /*stop*/) const override {
    return {writing_trial(prepare)};
  }

 private:
  void check_target(const WriteRequest& request) const {
    const Location& target = spec_.target;
    if (takes_changes_ && request.mode == TargetMode::kCreate && request.key.empty() &&
        target.files->stat(target.path)) {
      fail(
          ErrorKind::kUsage,
          "--merge-key or --append is required when using --incremental lastmodified and the output directory exists.");
    }
    if (!request.key.empty() && !spec_.partition_by.empty())
      fail(ErrorKind::kUsage,
           "Rows cannot be merged into the folders of --partition-by. Hive and Iceberg can do that.");
    for (const Location& file : request.source.files) {
      if (request.mode == TargetMode::kReplace && (file.uri() + "/").starts_with(target.uri() + "/"))
        fail(ErrorKind::kUsage, "--delete-target-dir would delete the database itself, which is in '{}'.", target.path);
    }
  }

  DirectorySpec spec_;
  std::string schema_folder_;
  bool is_sqoop2s_;
  bool takes_changes_;
};

std::vector<std::string> text_differences(const TextOptions& text) {
  std::vector<std::string> lines;
  if (!text.own_delimiters) {
    lines.emplace_back(
        "A value that holds a comma or line break, or equals the text for NULL, is quoted. Sqoop wrote it bare, which "
        "broke the row; --allow-loss delimiters,null-text does the same.");
  } else if (text.escape.empty()) {
    lines.emplace_back(
        "A value that these delimiters cannot hold stops the job, where Sqoop wrote a broken row. Add --escaped-by, or "
        "--allow-loss delimiters,null-text.");
  }
  lines.emplace_back("A TIME keeps its fraction of a second.");
  lines.emplace_back(
      "An instant in the hour that the clocks repeat in autumn stops the job, since its text names two. Add "
      "--time-zone UTC, or --allow-loss sqoop.");
  return lines;
}

std::vector<std::string> directory_differences(const Arguments& arguments, const Situation& /*situation*/) {
  std::vector<std::string> lines;
  if (arguments.has("delete-target-dir")) lines.emplace_back("The old directory stays until the new one is complete.");
  const FormatOptions format = format_options(arguments, "");
  if (format.format == FileFormat::kText) {
    lines.append_range(text_differences(format.text));
  } else if (format.format != FileFormat::kSequence && !is_self_describing_text(format.format)) {
    lines.emplace_back(
        "Run as sqoop, a timestamp with microseconds stops the job, since Sqoop's types hold milliseconds "
        "(--allow-loss precision cuts it). Run as ladle, decimals, dates and timestamps get their own types.");
  }
  if (format.format == FileFormat::kParquet)
    lines.emplace_back("Parquet files are named part-m-NNNNN.parquet, and there is no .metadata folder.");
  return lines;
}

std::unique_ptr<Destination> make_directory_destination(const Arguments& arguments, const Situation& situation) {
  if (is_standard_output(arguments)) return make_standard_output(directory_spec(arguments, situation.table).format);
  return std::make_unique<DirectoryDestination>(arguments, situation.table);
}

}  // namespace

const Connector& directory_connector() {
  static const Connector connector{
      .name = "directory",
      .title = "a directory",
      .number = 3,
      .options = {{"CSV, JSON and partitions", kOfDirectories}, {"Reading files", kReadingFiles}},
      .source = SourceRole{.role = {.takes = {&kWritingText, &kReadingText},
                                    .was_in_sqoop = true,
                                    .runs_on_yarn = true,
                                    .check = check_directory},
                           .make = make_directory_origin,
                           .open_reader = open_file_reader},
      .sink = SinkRole{.role = {.takes = {&kFileOptions, &kWritingText},
                                .was_in_sqoop = true,
                                .runs_on_yarn = true,
                                .check = check_directory_sink,
                                .differences = directory_differences},
                       .replaced_by = "delete-target-dir",
                       .merging = Merging::kLastModified,
                       .validates = true,
                       .tokens = kTokensBesideFiles,
                       .keeps_instants = writes_typed_files,
                       .make = make_directory_destination,
                       .open_writer = open_part_writer}};
  return connector;
}

}  // namespace ladle
