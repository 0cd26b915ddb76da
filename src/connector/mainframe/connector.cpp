#include "connector/mainframe/connector.h"

#include "connector/mainframe/source.h"
#include "format/transcoding.h"
#include "option/database.h"
#include "option/rules.h"
#include "option/values.h"
#include "storage/http/trust_store.h"

namespace ladle {
namespace {

using namespace group;

// clang-format off
constexpr auto kOfMainframes = std::to_array<Option>({
    {"dataset", "NAME", kMainframe, "The data set, on the FTP server that --connect names as HOST[:PORT] or ftps://HOST[:PORT]"},
    Option{"datasettype", "TYPE", kMainframe, "p for all members of a partitioned one, which is the default; s for a sequential one; g for a group's last generation"}.one_of("p s g"),
    {"as-binaryfile", "", kImport, "Copy a data set's bytes unchanged"},
    {"ftp-commands", "LIST", kMainframe, "Sent before each transfer, such as SITE RDW"},
    {"tape", "BOOL", kMainframe, "It is on tape; Ladle reads the listings of both kinds", Support::kNoEffect},
    {"buffersize", "BYTES", kMainframe, "The size of a binary transfer's pieces", Support::kNoEffect},
});
// clang-format on

constexpr std::string_view kWithTls = "ftps://";

// Text is cut into lines before it is decoded, so the character set must have ASCII's line feed.
void check_encoding(const std::string& encoding, bool is_binary) {
  decoded("", encoding, "");  // Throws for an unknown name.
  if (is_binary || encoded("\n", encoding) == "\n") return;
  fail(ErrorKind::kUsage,
       "--input-encoding cannot be {} for a mainframe. The server converts text from EBCDIC, so name the character set "
       "that it sends, which is usually ISO-8859-1. For the bytes as they are stored, use --as-binaryfile.",
       encoding);
}

void check_data_set(const Arguments& arguments, const Situation& /*situation*/) {
  require_option(arguments, "import-mainframe", {"connect"});
  const std::string name = arguments.text("dataset");
  if (name.find_first_of("'/() ") != std::string::npos)
    fail(ErrorKind::kUsage, "--dataset takes a data set's full name, with no quotes or member, which {} is not.", name);
  if (arguments.text("datasettype") == "s" && !name.contains('.'))
    fail(ErrorKind::kUsage, "A sequential data set's name has at least two qualifiers, such as USER.{}.", name);
  if (const auto encoding = arguments.value("input-encoding"))
    check_encoding(*encoding, arguments.has("as-binaryfile"));
  if (!arguments.has("as-binaryfile")) return;
  refuse_options(
      arguments,
      {"as-textfile", "as-parquetfile", "as-avrodatafile", "as-sequencefile", "as-orcfile", "as-csvfile", "as-jsonfile",
       "partition-by", "validate", "hive-import", "hcatalog-table", "hbase-table", "iceberg-table", "kafka-topic"},
      "with --as-binaryfile");
  if (arguments.text("target-dir") == "-") refuse_options(arguments, {"as-binaryfile"}, "with standard output");
}

mainframe::Spec mainframe_spec(const Arguments& arguments) {
  using enum mainframe::Organization;
  mainframe::Spec spec{.server = {.address = arguments.text("connect"),
                                  .user = arguments.value("username").value_or("anonymous"),
                                  .password = read_password(arguments)},
                       .data_set = arguments.text("dataset"),
                       .commands = parse_list(arguments.text("ftp-commands")),
                       .is_binary = arguments.has("as-binaryfile"),
                       .encoding = arguments.text("input-encoding")};
  std::erase(spec.commands, "");
  if (const std::string type = arguments.value("datasettype").value_or("p"); type != "p")
    spec.organization = type == "s" ? kSequential : kGenerations;
  if (spec.server.address.starts_with(kWithTls)) {
    spec.server.address.erase(0, kWithTls.size());
    spec.server.protocol = ftp::Protocol::kFtps;
    http::add_hadoop_trust(arguments.properties(), spec.server.tls);
  }
  return spec;
}

class DataSetOrigin final : public Origin {
 public:
  DataSetOrigin(const Arguments& arguments, const Situation& /*situation*/) : spec_(mainframe_spec(arguments)) {}

  std::string shown() const override { return "the data set " + spec_.data_set; }
  std::unique_ptr<Source> open(const ReadRequest& request, const std::stop_token& stop) const override {
    return mainframe::open_source(spec_, request.readers, stop);
  }
  Trial trial(const ReadRequest& /*request*/, const std::stop_token& stop) const override {
    const auto run = [this, stop] {
      return fmt::format("{} files are listed for {}.", mainframe::DataSets(spec_, 1, stop).names().size(), shown());
    };
    return {.subject = "Mainframe", .run = run};
  }

 private:
  mainframe::Spec spec_;
};

std::vector<std::string> mainframe_differences(const Arguments& arguments, const Situation& /*situation*/) {
  if (arguments.has("as-binaryfile"))
    return {"Every member arrives, also after one that is empty or fills its last buffer."};
  return {"Text that is not UTF-8 stops the job, unless --input-encoding names its character set."};
}

}  // namespace

const Connector& mainframe_connector() {
  static const Connector connector{
      .name = "mainframe",
      .title = "a mainframe",
      .options = {{"Mainframes", kOfMainframes}},
      .source =
          SourceRole{.role = {.also_takes = "connect username password P password-file password-alias input-encoding",
                              .was_in_sqoop = true,
                              .check = check_data_set,
                              .differences = mainframe_differences},
                     .make = make_as<DataSetOrigin, Origin>}};
  return connector;
}

}  // namespace ladle
