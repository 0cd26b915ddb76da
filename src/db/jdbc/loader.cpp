#include "db/jdbc/loader.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <unordered_set>

#include "core/log.h"
#include "db/jdbc/catalog.h"
#include "db/row_encoder.h"
#include "types/print.h"

namespace ladle::db::jdbc {
namespace {

// Drivers hold a batch's values as objects until it runs.
constexpr size_t kValuesPerBatch = 100'000;
constexpr size_t kMostRowsPerBatch = 10'000;

// A value is a Form byte and then that form's bytes, after their length if it varies.
constexpr std::string_view kNull{"\0", 1};

using Indexes = std::vector<size_t>;

Converter sized_encoder(Form form) {
  return bytes_encoder(1, 5, [form](char* to, std::string_view value) {
    return put_padded(store_little<uint32_t>(store_little(to, form), value.size()), value);
  });
}

template <class T, class Wire>
Converter number_encoder(Form form) {
  return value_encoder<T>(9, [form](char* to, T value) { return store_little<Wire>(store_little(to, form), value); });
}

char* put_fields(char* to, Form form, int64_t seconds, int64_t micros) {
  return store_little(store_little(store_little(to, form), seconds), static_cast<int32_t>(micros * 1000));
}

// The server's text for an instant must say that it is in UTC, unless the statement does.
Converter with_offset(const Converter& print) {
  return then(print, bytes_encoder(1, 3, [](char* to, std::string_view text) {
                const size_t era = text.ends_with(" BC") ? 3 : 0;
                to = put(put(to, text.substr(0, text.size() - era)), text.ends_with("infinity") ? "" : "+00");
                return put(to, text.substr(text.size() - era));
              }));
}

Converter encoder_for(const Vendor& vendor, const TargetColumn& target, bool has_own_parameter) {
  const Column& column = target.column;
  const Form form = std::bit_cast<NativeType>(target.native_type).form;
  const Form text = vendor.own_text.value_or(form == Form::kNational ? form : Form::kText);
  const bool untyped = text == Form::kUntyped;
  switch (column.kind) {
    case Kind::kString: return sized_encoder(text);
    case Kind::kBinary: return sized_encoder(Form::kBytes);
    case Kind::kBoolean:
      return untyped ? then(plain_encoder(column), sized_encoder(text)) : number_encoder<bool, int64_t>(Form::kBoolean);
    case Kind::kInt64: return number_encoder<int64_t, int64_t>(Form::kLong);
    case Kind::kFloat: return number_encoder<float, double>(form == Form::kDouble ? form : Form::kFloat);
    case Kind::kDouble: return number_encoder<double, double>(Form::kDouble);
    default: break;
  }
  const Converter print = make_printer(column, Zone());
  if (!column.is_temporal()) return then(print, sized_encoder(untyped ? text : Form::kDecimal));
  if (form < Form::kDate)
    return then(column.kind == Kind::kInstant && !has_own_parameter ? with_offset(print) : print, sized_encoder(text));
  if (column.kind == Kind::kDate) {
    return value_encoder<int32_t>(
        13, [form](char* to, int32_t days) { return put_fields(to, form, days * kSecondsPerDay, 0); });
  }
  return value_encoder<int64_t>(13, [form](char* to, int64_t micros) {
    return put_fields(to, form, floor_div(micros, kMicrosPerSecond), floor_mod(micros, kMicrosPerSecond));
  });
}

class JdbcLoader final : public Loader {
 public:
  JdbcLoader(Session& session, Load load)
      : session_(session), load_(std::move(load)), all_(columns().size()), hints_(hints_of(session)) {
    std::ranges::iota(all_, 0);
    const std::string& table = load_.target.sql_name;
    if (load_.action == Action::kCall) {
      insert_ = prepare(fmt::format("{{call {}({})}}", table, listed(all_, "{parameter}")), all_);
      return;
    }
    if (session.options().url.jdbc.identity_insert) session.query(fill(session.vendor().allow_identity_insert, table));
    if (load_.action != Action::kInsert) {
      Indexes parameters = load_.updated_columns();
      const std::string sql =
          fmt::format("UPDATE {}{} SET {} WHERE {}", table, hints_, listed(parameters, "{name} = {parameter}"),
                      listed(load_.key, "{name} = {compared}", " AND "));
      parameters.append_range(load_.key);
      update_ = prepare(sql, parameters);
    }
    if (load_.action == Action::kUpdate) return;
    insert_ = merges()
                  ? prepare_merge()
                  : prepare(fmt::format("INSERT INTO {}{} ({}) {} VALUES ({})", table, hints_, listed(all_, "{name}"),
                                        session.dialect().overriding_identity, listed(all_, "{parameter}")),
                            all_);
  }

  RowEncoder make_encoder() const override {
    RowEncoder encoder(kNull);
    for (const size_t i : all_)
      encoder.add_value(i, encoder_for(session_.vendor(), columns()[i], parameter_of(i) != "?"));
    return encoder;
  }

  LoadCounts load(const EncodedRows& rows) override {
    Indexes pending(rows.count());
    std::ranges::iota(pending, 0);
    if (load_.action == Action::kInsert || load_.action == Action::kCall) return {.inserted = insert(rows, pending)};
    LoadCounts counts;
    // MERGE does not say which rows it matched, so an UPDATE goes first.
    const Indexes unmatched = update(rows, pending);
    if (load_.action == Action::kUpdate) {
      counts.unmatched = std::ssize(unmatched);
    } else {
      counts.inserted = insert_first_and_update_rest(rows, unmatched);
    }
    counts.updated = std::ssize(pending) - counts.unmatched - counts.inserted;
    return counts;
  }

 private:
  const std::vector<TargetColumn>& columns() const { return load_.target.columns; }
  bool merges() const { return load_.action == Action::kUpsert && load_.target.merges; }

  std::string_view parameter_of(size_t column) const {
    const std::vector<TypeRule>& rules = session_.vendor().types;
    const size_t rule = std::bit_cast<NativeType>(columns()[column].native_type).rule;
    return rule < rules.size() && columns()[column].column.kind != Kind::kString ? rules[rule].parameter : "?";
  }

  // `pattern` for each column. A {compared} is a {parameter} that is compared with the column.
  std::string listed(const Indexes& indexes, std::string_view pattern, std::string_view separator = ", ") const {
    std::vector<std::string> parts;
    parts.reserve(indexes.size());
    for (const size_t i : indexes) {
      const std::string_view compared = columns()[i].padded ? session_.vendor().padded_parameter : parameter_of(i);
      parts.push_back(fmt::format(fmt::runtime(pattern),
                                  fmt::arg("name", session_.dialect().quote(columns()[i].column.name)),
                                  fmt::arg("parameter", parameter_of(i)), fmt::arg("compared", compared),
                                  fmt::arg("type", columns()[i].sql_type)));
    }
    return join(parts, separator);
  }

  int prepare_merge() {
    const Vendor& vendor = session_.vendor();
    const bool has_source = !vendor.merge_value.empty();
    const std::string value = has_source ? "s.{name}" : "{parameter}";
    // Oracle refuses to set a column that is matched on.
    Indexes updated = load_.updated_columns();
    if (updated == load_.key) updated.clear();
    const std::string set =
        updated.empty() ? "" : " WHEN MATCHED THEN UPDATE SET " + listed(updated, "{name} = " + value);
    const std::string on = listed(load_.key, has_source ? "t.{name} = s.{name}" : "t.{name} = {compared}", " AND ");
    const std::string sql =
        fmt::format(fmt::runtime(vendor.merge), fmt::arg("table", load_.target.sql_name), fmt::arg("hints", hints_),
                    fmt::arg("source", listed(all_, vendor.merge_value)), fmt::arg("on", on), fmt::arg("set", set),
                    fmt::arg("names", listed(all_, "{name}")), fmt::arg("values", listed(all_, value)));
    Indexes parameters;
    if (!has_source) {
      parameters = load_.key;
      parameters.append_range(updated);
    }
    parameters.append_range(all_);
    return prepare(sql, parameters);
  }

  int prepare(const std::string& sql, const Indexes& parameters) {
    log::debug(sql);
    Message request(Request::kPrepare);
    request.add(sql).add(load_.action == Action::kCall).add(all_.size()).add(parameters.size());
    for (const size_t i : parameters) request.add(i).add(std::bit_cast<NativeType>(columns()[i].native_type).code);
    return session_.call(request).number();
  }

  // How many rows each of `chosen` changed; negative where the driver does not say.
  std::vector<int> run(int statement, const EncodedRows& rows, const Indexes& chosen, bool batched) {
    std::vector<int> counts;
    const size_t most = std::clamp<size_t>(kValuesPerBatch / all_.size(), 1, kMostRowsPerBatch);
    for (const auto batch : chosen | std::views::chunk(most)) {
      Message request(Request::kWrite);
      request.add(statement).add(batched && batch.size() > 1).add(batch.size());
      for (const size_t row : batch) request.add_raw(rows.range(row, row + 1));
      Fields reply = session_.call(request, ErrorKind::kData);
      for (size_t i = 0; i < batch.size(); ++i) counts.push_back(reply.number());
    }
    return counts;
  }

  int64_t insert(const EncodedRows& rows, const Indexes& chosen) {
    const std::vector<int> counts = run(insert_, rows, chosen, true);
    if (load_.action != Action::kCall && !merges())
      check_all_taken(std::ssize(chosen) - std::ranges::count(counts, 0), chosen.size());
    return std::ssize(chosen);
  }

  // Returns the rows that matched none.
  Indexes update(const EncodedRows& rows, const Indexes& chosen) {
    const std::vector<int> counts = run(update_, rows, chosen, batches_count_);
    if (std::ranges::any_of(counts, [](int count) { return count < 0; })) {
      if (!std::exchange(batches_count_, false))
        fail(ErrorKind::kUsage, "The JDBC driver does not say which records match a row, so it cannot update.");
      // Setting the same values again changes nothing more.
      return update(rows, chosen);
    }
    Indexes unmatched;
    for (size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] == 0) unmatched.push_back(chosen[i]);
    }
    return unmatched;
  }

  // Nothing if a part is NULL, and so equals no other.
  std::optional<std::string> key_of(std::string_view row) const {
    std::string key;
    for (const size_t i : all_) {
      const auto form = static_cast<Form>(row.front());
      size_t size = 1 + width_of(form);
      if (form != Form::kNull && width_of(form) == 0) size += 4 + load_little<uint32_t>(&row[1]);
      if (std::ranges::contains(load_.key, i)) {
        if (form == Form::kNull) return std::nullopt;
        key += row.substr(0, size);
      }
      row.remove_prefix(size);
    }
    return key;
  }

  // Keys that only the database takes for equal go to it as they come: MERGE matches them, and an INSERT is refused
  // and tried again in smaller parts.
  int64_t insert_first_and_update_rest(const EncodedRows& rows, const Indexes& unmatched) {
    std::unordered_set<std::string> seen;
    Indexes first;
    Indexes later;
    for (const size_t row : unmatched) {
      const auto key = key_of(rows.range(row, row + 1));
      (!key || seen.insert(*key).second ? first : later).push_back(row);
    }
    const int64_t inserted = insert(rows, first);
    // Oracle takes an empty key for NULL.
    return inserted + insert(rows, update(rows, later));
  }

  Session& session_;
  Load load_;
  Indexes all_;
  std::string hints_;
  int insert_ = -1;
  int update_ = -1;
  /// Until the driver has failed to say how many rows each statement of a batch changed.
  bool batches_count_ = true;
};

}  // namespace

std::unique_ptr<Loader> make_loader(Session& session, const Load& load) {
  return std::make_unique<JdbcLoader>(session, load);
}

}  // namespace ladle::db::jdbc
