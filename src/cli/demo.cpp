#include "cli/demo.h"

#include <array>
#include <filesystem>
#include <fstream>

#include "cli/interruption.h"
#include "cli/tools.h"
#include "core/console.h"
#include "core/error.h"
#include "core/strings.h"
#include "db/drivers/drivers.h"

namespace ladle::cli {
namespace {

constexpr auto kDemoMark = ".ladle-demo";
constexpr auto kShopFile = "shop.db";

constexpr std::array kShopStatements = {
    "CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, price DECIMAL(8,2))",
    "INSERT INTO products (name, price) VALUES ('Ladle', 12.50), ('Stock pot', 64.00), ('Whisk', 7.25),"
    " ('Crème brûlée torch', 29.90)",
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, placed_at DATETIME, product_id INTEGER REFERENCES products,"
    " quantity INTEGER, total DECIMAL(10,2), paid BOOLEAN, note TEXT)",
    "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 10000)"
    " INSERT INTO orders SELECT n, datetime('2025-01-01 09:00', (n * 1800 + n * n * 97 % 1800) || ' seconds'), id,"
    " 1 + n % 3, round(price * (1 + n % 3), 2), n % 7 <> 3,"
    " CASE n % 5 WHEN 2 THEN 'Gift wrap' WHEN 3 THEN 'Ring twice, then wait' WHEN 0 THEN '送到前台' END"
    " FROM numbers JOIN products ON id = 1 + n * 37 % 11 % 4",
};

constexpr auto kDemoSync = R"(from:
  connect: sqlite:shop.db
to:
  warehouse-dir: shop-synced
  as-parquetfile: true
meta-connect: sqlite:positions.db
tables:
  - table: "*"
  - table: orders
    mode: append
    check-column: id
)";

void enter_demo_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) std::filesystem::current_path(folder, error);
  if (error) fail(ErrorKind::kUsage, "Cannot use the folder '{}': {}.", folder.string(), error.message());
  if (!std::filesystem::exists(kDemoMark) && !std::filesystem::is_empty("."))
    fail(ErrorKind::kUsage, "'{}' holds other files. Give the demo a new or empty folder.", folder.string());
  if (!std::ofstream(kDemoMark)) fail(ErrorKind::kUsage, "Cannot write in the folder '{}'.", folder.string());
}

void make_shop() {
  for (const char* old : {kShopFile, "positions.db", "shop-synced"}) std::filesystem::remove_all(old);
  const auto shop = db::connect_database(
      {.url = {.database = kShopFile}, .purpose = db::Purpose::kStatement, .create_file = true}, stop_on_signals());
  for (const char* statement : kShopStatements) shop->query(statement);
}

void show_command(std::string_view command) {
  print(fmt::format("\n$ {}\n", command));
  flush_output();
}

void show_and_run(std::string_view command) {
  show_command(command);
  const std::vector<std::string> words = split(command, ' ');
  const Tool& tool = require_tool(words[1], words[0]);
  const Invocation invocation{
      .arguments = Arguments(all_options(), std::span(words).subspan(2), tool.groups, false, tool.takes_paths)};
  check_invocation(tool, invocation);
  if (tool.run(invocation) != 0) fail(ErrorKind::kInternal, "The demo's {} failed.", tool.name);
}

void show_head(const std::string& path, int lines) {
  show_command(fmt::format("head -n {} {}", lines, path));
  std::ifstream file(path);
  for (std::string line; lines-- > 0 && std::getline(file, line);) print(line + "\n");
}

}  // namespace

int run_demo(std::span<const std::string> words) {
  if (words.size() > 1 || (words.size() == 1 && (words[0].empty() || words[0].starts_with('-'))))
    fail(ErrorKind::kUsage, "demo takes no options, only the folder to work in.");
  enter_demo_folder(words.empty() ? "ladle-demo" : words[0]);
  make_shop();
  print(fmt::format("Made {}, a SQLite database of orders, in {}\n", kShopFile,
                    std::filesystem::current_path().string()));

  const std::string orders = fmt::format("--connect sqlite:{} --table orders --target-dir", kShopFile);
  show_and_run(fmt::format("ladle import {} orders-text --delete-target-dir -m 1", orders));
  show_head("orders-text/part-m-00000", 5);
  show_and_run(fmt::format("ladle import {} orders-parquet --delete-target-dir --as-parquetfile", orders));
  show_and_run("ladle cat orders-parquet --limit 5");
  show_and_run(fmt::format("ladle verify {} orders-parquet", orders));

  std::ofstream("shop.yaml") << kDemoSync;
  show_command("cat shop.yaml");
  print(kDemoSync);
  show_and_run("ladle sync shop.yaml");
  show_and_run("ladle sync shop.yaml");
  return 0;
}

}  // namespace ladle::cli
