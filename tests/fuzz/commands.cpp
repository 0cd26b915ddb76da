// What users type: command lines, URLs, queries and the shell's lines.

#include <array>

#include "cli/options_file.h"
#include "cli/tools.h"
#include "core/secret.h"
#include "core/strings.h"
#include "db/query_shape.h"
#include "db/url.h"
#include "shell/grammar.h"
#include "targets.h"

namespace ladle::fuzz {
namespace {

// The words come as an options file has them, one to a line. Checking a command opens nothing and runs nothing.
void parse_options(std::string_view input) {
  const bool as_sqoop = take_choice(input, 2) == 1;
  const std::vector<std::string> words = cli::parse_options_file(input, "options");
  const cli::Tool& tool = cli::require_tool(words.empty() ? "" : words.front(), "ladle");
  const cli::Invocation invocation{
      .arguments = Arguments(all_options(), std::span(words).subspan(1), tool.groups, as_sqoop, tool.takes_paths)};
  cli::check_invocation(tool, invocation);
}

Seeds option_seeds() {
  Seeds seeds;
  for (
      const char* command : {
          R"(import -D a.b=c -Dladle.types=sqoop $DB --table t -m 8 --split-by id --columns a,b --where "a>1")",
          R"(import $DB --table t --fields-terminated-by \t --lines-terminated-by \0x0a --escaped-by \0134 --null-string \\N)",
          R"(import $DB --table t --enclosed-by \042 --null-non-string \u0041 -z --compression-codec snappy)",
          R"(import $DB --query 'SELECT(1)WHERE$CONDITIONS' --target-dir d --m 1 --as-parquetfile --time-zone +05:30)",
          R"(import $DB --table t --map-column-java a=String,b=Long --map-column-hive a=DECIMAL(9%2C2) --hive-import)",
          R"(import $DB --table t --incremental lastmodified --check-column at --last-value 2025-01-01 --merge-key id)",
          R"(import $DB --table t --allow-loss range,precision --class-name a.B --direct -- --schema s)",
          R"(import $DB --table t --hcatalog-table h --hcatalog-partition-keys a,b --hcatalog-partition-values 1,2)",
          R"(import-all-tables $DB --exclude-tables a,b --warehouse-dir=w --as-avrodatafile)",
          R"(export $DB --table t --export-dir d --update-key id --update-mode allowinsert --input-null-string \\N)",
          R"(copy $DB --table t --to-connect sqlite:b.db --commit per-task)",
          R"(merge --new-data n --onto o --target-dir t --merge-key id)",
          R"(verify --left a --right b --key id)",
          R"(job --exec nightly -- --target-dir d)",
          R"(cat #comment --limit 5 fi\ le)",
      }) {
    const std::string line = replace_all(command, "$DB", "--connect jdbc:mysql://127.0.0.1/shop --username etl");
    seeds.push_back(static_cast<char>(seeds.size() % 2) + replace_all(line, " ", "\n"));
  }
  return seeds;
}

void parse_database_url(std::string_view input) {
  const db::Url url = db::parse_url(input);
  const bool has_server = url.engine == db::Engine::kMySql || url.engine == db::Engine::kPostgres;
  require(url.hosts.empty() != has_server, "a server's URL has a host");
}

Seeds url_seeds() {
  return {"jdbc:mysql://a:3307,b/shop?useSSL=false&user=etl&zeroDateTimeBehavior=convertToNull",
          "jdbc:mysql:loadbalance://[::1]:3306/shop",
          "jdbc:mariadb://localhost/",
          "jdbc:postgresql:shop",
          "postgresql://etl:p%40@localhost:5433/a%20b?sslmode=require&options=-c%20x=y",
          "jdbc:sqlite:file:/data/shop.db?mode=ro",
          "sqlite:shop.db",
          "jdbc:oracle:thin:etl/pw@//localhost:1521/shop",
          "jdbc:sqlserver://localhost;databaseName=shop;password={a;}"};
}

void scan_sql(std::string_view input) {
  static constexpr std::array kDialects = {
      db::Dialect{.postgres_syntax = true}, db::Dialect{.bracket_names = true},
      db::Dialect{.name_quote = '`', .backslash_escapes = true, .mysql_syntax = true}};
  const db::Dialect& dialect = kDialects.at(take_choice(input, kDialects.size()));
  redact(input);
  db::scan_query(input, dialect).with(db::kAlwaysTrue);
}

Seeds sql_seeds() {
  using namespace std::string_literals;
  return {"\0SELECT a.*, E'\\'', $x$;$x$ FROM a JOIN (SELECT max(b) FROM c) d ON true WHERE e AND $CONDITIONS; -- f"s,
          "\1SELECT DISTINCT [a b] /* c */ FROM \"t\" WHERE (x OR y) AND $CONDITIONS GROUP BY 1 ORDER BY 1 LIMIT 5",
          "\2SELECT @n := @n + 1, /*! 1 */ 'x://u:p@h?pwd=1' FROM `t` WHERE a || b AND $CONDITIONS UNION SELECT 1 # c"};
}

// Masking and completion see every line, valid or not.
void parse_shell_line(std::string_view line) {
  shell::masked_line(line);
  const shell::Vocabulary vocabulary{
      .names = [](shell::Entity) { return std::vector<std::string>{"night load", "db"}; },
      .inputs = [](const shell::Statement&) { return std::vector<std::string>{"--link-linkConfig-username"}; }};
  require(shell::completions(line, vocabulary).begin <= line.size(), "a completion starts within the line");
  shell::parse_command(line);
}

Seeds shell_seeds() {
  return {"show version -all",
          "\\sta job -j1 --synchronous",
          "set server --url http://127.0.0.1:12000/sqoop",
          "update link -n old -- --name='new one'",
          R"(create link -c 1 --link-linkConfig-password "a \u0041\t" --link-linkConfig-jdbcProperties a=b&pwd=c)",
          R"(create job -f a -t b --from-fromJobConfig-sql "select 'a b' where \${CONDITIONS}")",
          "help show",
          "# a comment"};
}

constexpr std::array kCommandTargets = {
    Target{.name = "options", .parse = parse_options, .seeds = option_seeds},
    Target{.name = "url", .parse = parse_database_url, .seeds = url_seeds},
    Target{.name = "query", .parse = scan_sql, .seeds = sql_seeds},
    Target{.name = "shell", .parse = parse_shell_line, .seeds = shell_seeds},
};

}  // namespace

std::span<const Target> command_targets() { return kCommandTargets; }

}  // namespace ladle::fuzz
