#include "cli/tools.h"

#include <array>

#include "cli/cat_tool.h"
#include "cli/check_command.h"
#include "cli/codegen_tool.h"
#include "cli/connector_command.h"
#include "cli/demo.h"
#include "cli/help.h"
#include "cli/hive_tools.h"
#include "cli/job_tool.h"
#include "cli/merge_tool.h"
#include "cli/metastore_tool.h"
#include "cli/query_tools.h"
#include "cli/repository_command.h"
#include "cli/rules.h"
#include "cli/server_command.h"
#include "cli/sync_tool.h"
#include "cli/transfer_tools.h"
#include "cli/verify_tool.h"
#include "core/error.h"
#include "job/check.h"
#include "shell/shell.h"

namespace ladle::cli {
namespace {

using namespace group;

constexpr Groups kDatabase = kBasic | kConnection;
constexpr Groups kRecords = kTextOut | kTextIn | kCodegen | kLadle;
constexpr Groups kAnyImport = kDatabase | kImport | kRecords | kHive | kHCatalog;

constexpr std::array kTools = {
    Tool{.name = "cat",
         .summary = "Show files of any format as a table",
         .groups = kBasic | kCat | kRecords,
         .run = run_cat_tool,
         .takes_paths = true},
    Tool{.name = "codegen",
         .summary = "Generate a Java class for a table's records",
         .groups = kDatabase | kTable | kQuery | kRecords | kHive | kHCatalog,
         .check = check_codegen_tool,
         .run = run_codegen_tool,
         .logger = "tool.CodeGenTool",
         .takes_extra = true},
    Tool{.name = "copy",
         .summary = "Copy a table or query from one database to another",
         .groups = kDatabase | kTable | kQuery | kCopy | kLoad | kIncremental | kValidate | kLadle,
         .run = run_copy_tool,
         .job = copy_job,
         .takes_extra = true},
    Tool{.name = "create-hive-table",
         .summary = "Create a Hive table like a database's",
         .groups = kDatabase | kTable | kHive | kTextOut | kLadle,
         .check = check_create_hive_table,
         .run = run_create_hive_table_tool,
         .logger = "tool.CreateHiveTableTool",
         .takes_extra = true},
    Tool{.name = "eval",
         .summary = "Run a SQL statement and show its result",
         .groups = kDatabase | kQuery,
         .check = check_eval,
         .run = run_eval_tool,
         .logger = "tool.EvalSqlTool",
         .failure_prefix = "SQL exception executing statement: "},
    Tool{.name = "export",
         .summary = "Export files, or a Hive or Iceberg table, to a database table",
         .groups = kDatabase | kTable | kExport | kLoad | kValidate | kRecords | kHCatalog,
         .run = run_export_tool,
         .job = export_job,
         .logger = "tool.ExportTool",
         .failure_prefix = "Error during export: ",
         .takes_extra = true},
    Tool{.name = "import",
         .summary = "Import a table or query from a database to files",
         .groups = kAnyImport | kOneTable | kIncremental | kValidate,
         .check = check_import,
         .run = run_import_tool,
         .job = import_job,
         .logger = "tool.ImportTool",
         .failure_prefix = "Import failed: ",
         .takes_extra = true},
    Tool{.name = "import-all-tables",
         .summary = "Import every table of a database to files",
         .groups = kAnyImport | kAllTables,
         .run = run_import_all_tool,
         .job = import_all_job,
         .logger = "tool.ImportAllTablesTool",
         .failure_prefix = "Error during import: ",
         .takes_extra = true},
    Tool{.name = "import-mainframe",
         .summary = "Import data sets from a mainframe's FTP server",
         .groups = kAnyImport | kMainframe | kValidate,
         .run = run_import_mainframe_tool,
         .job = import_mainframe_job,
         .logger = "tool.ImportTool",
         .failure_prefix = "Import failed: ",
         .takes_extra = true},
    Tool{.name = "job",
         .summary = "Work with saved jobs",
         .groups = kBasic | kJob,
         .check = check_job_tool,
         .run = run_job_tool,
         .logger = "tool.JobTool",
         .is_no_run_with = "create delete list show history migrate",
         .takes_extra = true},
    Tool{.name = "list-databases",
         .summary = "List a server's databases",
         .groups = kDatabase,
         .run = run_list_databases_tool,
         .logger = "tool.ListDatabasesTool"},
    Tool{.name = "list-tables",
         .summary = "List a database's tables",
         .groups = kDatabase,
         .run = run_list_tables_tool,
         .logger = "tool.ListTablesTool",
         .takes_extra = true},
    Tool{.name = "merge",
         .summary = "Merge the results of incremental imports",
         .groups = kBasic | kMerge | kRecords,
         .check = check_merge,
         .run = run_merge_tool,
         .logger = "tool.MergeTool",
         .takes_extra = true},
    Tool{.name = "metastore",
         .summary = "Serve saved jobs to a team",
         .groups = kBasic | kMetastore,
         .run = run_metastore_tool,
         .logger = "tool.MetastoreTool",
         .takes_extra = true},
    Tool{.name = "sync",
         .summary = "Bring the tables that a file names up to date",
         .groups = kBasic | kSync | kLadle,
         .check = check_sync_tool,
         .run = run_sync_tool,
         .is_no_run_with = "init json-schema plan verify runs drop",
         .takes_paths = true},
    Tool{.name = "verify",
         .summary = "Compare a table with its import or its copy, or files with files",
         .groups = kDatabase | kVerify | kOneTable | kImport | kRecords | kHive | kHCatalog | kIncremental | kValidate,
         .check = check_verify_tool,
         .run = run_verify_tool,
         .job = verify_job,
         .takes_extra = true,
         .failure_status = 2},
};

constexpr std::array kCommands = {
    Command{.name = "check",
            .summary = "Say how a Sqoop command would run here: check [--live] [--scan] TOOL ARGS",
            .run = run_check_command,
            .reads_site = true},
    Command{
        .name = "completion", .summary = "Print the completion script for bash or zsh", .run = run_completion_command},
    Command{.name = "connector",
            .summary = "List the connectors, or try a plug-in: connector list, connector test NAME [OPTIONS]",
            .run = run_connector_command,
            .reads_site = true},
    Command{.name = "demo",
            .summary = "Import a small sample database, in a new folder: demo [DIR]",
            .run = [](auto words, bool) { return run_demo(words); }},
    Command{.name = "help",
            .summary = "List the commands, or one command's options",
            .run = run_help_command,
            .was_sqoop1s = true},
    Command{.name = "repository",
            .summary = "Verify, upgrade, dump or load the server's links and jobs (sqoop2-tool)",
            .run = run_repository_command},
    Command{.name = "server",
            .summary = "Start, stop or run the Sqoop 2 server (sqoop2-server)",
            .run = run_server_command},
    Command{.name = "shell",
            .summary = "Work with the server's links and jobs, as sqoop2-shell: shell [SCRIPT]",
            .run = [](auto words, bool) { return shell::run_shell(words); }},
    Command{.name = "version", .summary = "Print the version", .run = run_version_command, .was_sqoop1s = true},
};

}  // namespace

std::span<const Tool> all_tools() { return kTools; }
std::span<const Command> plain_commands() { return kCommands; }

const Tool& require_tool(std::string_view name, std::string_view program) {
  std::vector<std::string> names;
  for (const Tool& tool : kTools) {
    if (tool.name == name) return tool;
    names.emplace_back(tool.name);
  }
  for (const Command& command : kCommands) names.emplace_back(command.name);
  if (std::ranges::contains(names, name))
    fail(ErrorKind::kUsage, "'{}' is a command of its own, and not a tool that can be given here.", name);
  fail(ErrorKind::kUsage, "No such {0} tool: {1}. See '{0} help'.{2}", program, name, did_you_mean(name, names));
}

void check_invocation(const Tool& tool, const Invocation& invocation) {
  if (!tool.takes_extra && !invocation.arguments.extra().empty())
    fail(ErrorKind::kUsage, "Unrecognized argument: {} takes nothing after --.", tool.name);
  check_combinations(invocation, tool.groups);
  if (tool.check != nullptr) tool.check(invocation);
  // What is left out for good is said in other words.
  if (tool.job != nullptr && refused_features(invocation).empty()) ladle::check_job(tool.job(invocation.arguments));
}

}  // namespace ladle::cli
