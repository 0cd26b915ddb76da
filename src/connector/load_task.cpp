#include "connector/load_task.h"

#include "connector/parcel.h"
#include "connector/table_sink.h"

namespace ladle {
namespace {

struct LoadReceipt {
  db::LoadCounts counts;
  int64_t rejected = 0;
  /// In the outbox.
  std::string rejects_file;
};

class LoadTaskSink final : public TaskSink {
 public:
  LoadTaskSink(const LoadBrief& brief, const TaskContext& context)
      : rejects_file_("rejects-" + context.attempt),
        rejects_(brief.max_rejects ? std::make_unique<Rejects>(context.outbox.child(rejects_file_), *brief.max_rejects)
                                   : nullptr),
        table_(make_table_sink_of_task(brief.database, brief.target, rejects_.get(), context.stop)) {}

  Schema prepare(const Schema& offered) override { return table_->prepare(offered); }
  Converter converter(size_t column, const Column& from, const Column& stored, const Zone& zone) const override {
    return table_->converter(column, from, stored, zone);
  }
  std::unique_ptr<TaskWriter> open_writer(int task) override { return table_->open_writer(task); }
  Rejects* rejects() override { return rejects_.get(); }

  std::string receipt() override {
    table_->flush();
    if (rejects_) rejects_->keep();
    return pack(LoadReceipt{
        .counts = table_->counts(), .rejected = rejects_ ? rejects_->count() : 0, .rejects_file = rejects_file_});
  }

  void commit() override { table_->commit(); }

 private:
  std::string rejects_file_;
  std::unique_ptr<Rejects> rejects_;
  std::unique_ptr<TableSink> table_;
};

}  // namespace

Brief brief_of(const LoadBrief& load) { return {.kind = Brief::kTableSink, .details = pack(load)}; }

std::unique_ptr<TaskSink> make_load_task_sink(const Brief& brief, const TaskContext& context) {
  return std::make_unique<LoadTaskSink>(unpack<LoadBrief>(brief.details), context);
}

db::LoadCounts adopt_load(const std::string& receipt, const Location& outbox, Rejects* rejects) {
  const auto load = unpack<LoadReceipt>(receipt);
  if (rejects != nullptr && load.rejected > 0) rejects->add_all(outbox.child(load.rejects_file), load.rejected);
  return load.counts;
}

std::string why_unstageable(const db::Load& load, const db::ConnectOptions& database, bool has_rejects) {
  if (load.action == db::Action::kCall) return "a procedure's calls are in one transaction";
  if (load.action != db::Action::kInsert) return "of the records with one key, the last must win";
  if (has_rejects) return "only the table itself can tell which records to reject";
  if (load.target.refers_to_itself) return "the table's rows refer to each other";
  if (load.target.traits != 0) return "a view, rule or trigger decides where the rows go";
  if (database.url.jdbc.identity_insert) return "--identity-insert holds for one session";
  return "";
}

std::string create_staging_sql(const db::Dialect& dialect, const std::string& sql_name, const db::Load& load) {
  std::vector<std::string> columns;
  columns.reserve(load.target.columns.size());
  for (const db::TargetColumn& column : load.target.columns) {
    // Left to itself, a TIMESTAMP of MySQL's may turn NULL into the present time.
    columns.push_back(fmt::format("{} {}{}{}", dialect.quote(column.column.name), column.sql_type, column.collation,
                                  dialect.mysql_syntax ? " NULL" : ""));
  }
  // A crash empties an unlogged table, which the count of the rows that are moved would show.
  return fmt::format("CREATE {}TABLE {} ({}){}", dialect.postgres_syntax ? "UNLOGGED " : "", sql_name,
                     join(columns, ", "), dialect.mysql_syntax ? " ENGINE = InnoDB" : "");
}

}  // namespace ladle
