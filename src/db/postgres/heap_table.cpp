#include "db/postgres/heap_table.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/error.h"
#include "db/postgres/decode.h"

namespace ladle::db::postgres {
namespace {

// Earlier servers cannot scan a range of pages, and later ones have a layout that nobody has checked.
constexpr int kOldestDecodedVersion = 14;
constexpr int kNewestDecodedVersion = 18;
// The planner may rightly scan the whole of a table this small for one of its pages.
constexpr int64_t kPagesOfTinyTable = 64;

struct HeapObstacle {
  std::string_view condition;
  std::string_view reason;
};

// The conditions are on `c`, the table's row in pg_class.
constexpr auto kHeapObstacles = std::to_array<HeapObstacle>({
    {"NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)", "the role is not a superuser"},
    {"current_setting('server_encoding') <> 'UTF8'", "the database's encoding is not UTF-8"},
    {"(SELECT (max_data_alignment, database_block_size) <> (8, 8192) FROM pg_control_init())",
     "the server was built with an unusual layout"},
    // With it, vacuum may remove rows that we still see, and only the server's own scan would notice.
    {"coalesce(current_setting('old_snapshot_threshold', true), '-1') <> '-1'", "old_snapshot_threshold is set"},
    {"relhassubclass OR relkind = 'p'", "it has partitions or children"},
    {"relkind NOT IN ('r', 'm') OR relpersistence = 't' OR NOT relispopulated"
     " OR relam <> (SELECT oid FROM pg_am WHERE amname = 'heap')",
     "it is not an ordinary table"},
    {"relrowsecurity", "it has row security"},
    {"EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attisdropped)", "it has a dropped column"},
    {"EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated NOT IN ('', 's'))",
     "it has a virtual column"},
    {"pg_relation_size(c.oid, 'vm') = 0", "it has never been vacuumed"},
});

class HeapInspection {
 public:
  HeapInspection(Session& session, const std::string& table, std::span<const Fetch> fetches)
      : session_(session), table_(table), fetches_(fetches) {}

  std::expected<HeapTable, std::string> run() {
    for (const auto step : {&HeapInspection::check_server, &HeapInspection::find_function, &HeapInspection::find_table,
                            &HeapInspection::find_attributes, &HeapInspection::check_plan}) {
      if (std::string reason = (this->*step)(); !reason.empty()) return std::unexpected(std::move(reason));
    }
    return std::move(heap_);
  }

 private:
  // NOLINTNEXTLINE(readability-make-member-function-const): one of the steps.
  std::string check_server() {
    const int version = session_.server_version() / 10'000;
    if (version < kOldestDecodedVersion || version > kNewestDecodedVersion)
      return fmt::format("the server's version is not {} to {}", kOldestDecodedVersion, kNewestDecodedVersion);
    if (session_.is_distributed()) return "other servers hold its rows";
    // There a page may be marked while some snapshot does not yet see its rows.
    return session_.began_on_standby() ? "the server is a standby" : "";
  }

  // Only the extension's own function will do, whatever else the search path holds under that name.
  std::string find_function() {
    const std::vector<Row> found = session_.query(
        "SELECT pronamespace::regnamespace, proargtypes[1]::regtype FROM pg_proc p"
        " JOIN pg_depend ON classid = p.tableoid AND objid = p.oid AND deptype = 'e'"
        " JOIN pg_extension e ON refclassid = e.tableoid AND refobjid = e.oid"
        " WHERE extname = 'pageinspect' AND proname = 'get_raw_page' AND pronargs = 2");
    if (found.empty()) return "the extension pageinspect is not installed in the database";
    function_ = text_at(found.front(), 0) + ".get_raw_page";
    page_type_ = text_at(found.front(), 1);
    return "";
  }

  std::string find_table() {
    std::string obstacle = "CASE";
    for (const auto& [condition, reason] : kHeapObstacles)
      obstacle += fmt::format(" WHEN {} THEN {}", condition, session_.literal(std::string(reason)));
    const std::string name = session_.literal(table_);
    const std::vector<Row> found =
        session_.query(fmt::format("SELECT {} END, c.oid, pg_relation_size(c.oid) / {} FROM pg_class c"
                                   " WHERE c.oid = to_regclass({})",
                                   obstacle, kHeapPageBytes, name));
    if (found.empty()) return "it is newer than the snapshot";
    oid_ = text_at(found.front(), 1);
    heap_.keeps_its_name = fmt::format("to_regclass({})::oid = '{}'::oid", name, oid_);
    heap_.page_images = fmt::format(
        "SELECT {}({}::text, number::{}) AS image FROM pg_catalog.generate_series($1::int8, $2::int8 - 1) AS number",
        function_, name, page_type_);
    heap_.pages = parse_integer<int64_t>(text_at(found.front(), 2)).value_or(0);
    if (const auto& reason = found.front().front()) return *reason;
    // The catalog may list an extension whose library the server cannot load.
    if (heap_.pages > 0)
      session_.execute(fmt::format("SELECT {}({}::text, 0::{}) IS NULL", function_, name, page_type_));
    return "";
  }

  std::string find_attributes() {
    heap_.decoders.resize(fetches_.size());
    for (const Row& row :
         session_.query(fmt::format("SELECT attname, attlen, 1 << strpos('csid', attalign::text) - 1 FROM pg_attribute"
                                    " WHERE attrelid = '{}' AND attnum > 0 ORDER BY attnum",
                                    oid_))) {
      HeapAttribute& attribute = heap_.attributes.emplace_back(parse_integer<int16_t>(text_at(row, 1)).value_or(0),
                                                               parse_integer<uint8_t>(text_at(row, 2)).value_or(0));
      if (attribute.length < -1 || attribute.length == 0 || !std::has_single_bit(attribute.alignment))
        return fmt::format("column '{}' has an unusual layout", text_at(row, 0));
      const auto fetch = std::ranges::find(fetches_, text_at(row, 0), [](const Fetch& f) { return f.column.name; });
      if (fetch == fetches_.end()) continue;
      attribute.column = fetch - fetches_.begin();
      heap_.decoders[fetch - fetches_.begin()] =
          stored_decoder(*fetch, attribute.length, [this](uint32_t type) { return enum_labels(type); });
    }
    const auto lacking = std::ranges::find_if(heap_.decoders, [](const Decoder& decode) { return !decode; });
    if (lacking == heap_.decoders.end()) return "";
    return fmt::format("only the server can print column '{}'", fetches_[lacking - heap_.decoders.begin()].column.name);
  }

  EnumLabels enum_labels(uint32_t type) {
    EnumLabels labels;
    for (const Row& row :
         session_.query(fmt::format("SELECT oid, enumlabel FROM pg_enum WHERE enumtypid = '{}'", type)))
      labels.emplace(parse_integer<uint32_t>(text_at(row, 0)).value_or(0), text_at(row, 1));
    return labels;
  }

  // An extension that shards or masks a table shows in the plan, and its rows are not those in the local pages.
  std::string check_plan() {
    const std::string plan = first_value(
        session_.query(fmt::format("EXPLAIN SELECT * FROM ONLY {} WHERE ctid >= '(0,0)' AND ctid < '(1,0)'", table_)));
    const bool plain =
        plan.starts_with("Tid Range Scan") || (plan.starts_with("Seq Scan") && heap_.pages <= kPagesOfTinyTable);
    return plain ? "" : "the server would not scan ranges of its pages";
  }

  Session& session_;
  const std::string& table_;
  std::span<const Fetch> fetches_;
  std::string function_;
  std::string page_type_;
  std::string oid_;
  HeapTable heap_;
};

}  // namespace

std::expected<HeapTable, std::string> inspect_heap(Session& session, const std::string& table,
                                                   std::span<const Fetch> fetches) {
  try {
    return HeapInspection(session, table, fetches).run();
  } catch (const Error& error) {
    // Some hosted servers close parts of the catalog even to a superuser. The snapshot survives the failure.
    if (error.kind() == ErrorKind::kCancelled || error.kind() == ErrorKind::kTransient) throw;
    return std::unexpected(error.what());
  }
}

}  // namespace ladle::db::postgres
