#include "shell/form.h"

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "core/visible_text.h"

namespace ladle::shell {
namespace {

// An input's label in 1.99.6, by its label in 1.99.7. One that 1.99.6 lacked has none.
std::string label_in_1996(const std::string& label) {
  static const std::map<std::string, std::string> labels = {
      {"Database connection", "Link configuration"},
      {"Driver class", "JDBC Driver Class"},
      {"Connection String", "JDBC Connection String"},
      {"Fetch Size", ""},
      {"Connection Properties", "JDBC Connection Properties"},
      {"SQL Dialect", ""},
      {"Database source", "From database configuration"},
      {"SQL statement", "Table SQL statement"},
      {"Column names", "Table column names"},
      {"Partition column", "Partition column name"},
      {"Partition column nullable", "Null value allowed for the partition column"},
      {"Database target", "To database configuration"},
      {"Staging table", "Stage table name"},
      {"Clear stage table", "Should clear stage table"},
      {"HDFS cluster", "Link configuration"},
      {"URI", "HDFS URI"},
      {"Conf directory", "Hadoop conf directory"},
      {"Additional configs:", ""},
      {"Input configuration", "From HDFS configuration"},
      {"Incremental import", ""},
      {"Target configuration", "To HDFS configuration"},
      {"File format", "Output format"},
      {"Compression codec", "Compression format"},
      {"Custom codec", "Custom compression format"},
      {"Kafka cluster", "Link configuration"},
      {"Kafka brokers", "List of Kafka brokers"},
      {"Zookeeper quorum", "Zookeeper address"},
      {"Topic", "Kafka topic"},
      {"Classpath configuration", ""},
  };
  const auto found = labels.find(label);
  return found == labels.end() ? label : found->second;
}

std::string without_quotes(std::string_view text) {
  text = trim(text);
  const bool quoted = text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

class FormFiller {
 public:
  FormFiller(Console& console, Release release, const std::vector<Remark>& remarks)
      : console_(console), is_old_(release == Release::k1996), remarks_(remarks) {}

  void fill(Draft& draft, bool ask_name) {
    show_unplaced_remarks(draft);
    if (ask_name) draft.name = ask("Name: ", draft.name);
    while (draft.name.empty() && !is_old_) {
      say(fmt::format("Error message: A {} needs a name.\n", noun_of(draft.kind)));
      draft.name = ask("Name: ", "");
    }
    for (Config& config : draft.configs) {
      if (!is_asked(config)) continue;
      say(fmt::format("\n{}\n\n", visible(label(config.label))));
      show_remarks(config.part, config.name);
      for (Input& input : config.inputs) {
        if (label(input.label).empty()) continue;
        if (is_old_ && config.part == "to" && input.name == "toJobConfig.columnList") ask_for_insert_statement();
        show_remarks(config.part, input.name);
        fill_input(input);
      }
    }
  }

 private:
  std::string label(const std::string& newer) const { return is_old_ ? label_in_1996(newer) : newer; }

  bool is_asked(const Config& config) const { return !label(config.label).empty(); }

  static void show(const Remark& remark) {
    say(fmt::format("{} message: {}\n", remark.is_error ? "Error" : "Warning", visible(remark.message)));
  }

  void show_remarks(const std::string& part, const std::string& key) const {
    for (const Remark& remark : remarks_) {
      if (remark.part == part && remark.key == key) show(remark);
    }
  }

  void show_unplaced_remarks(const Draft& draft) const {
    for (const Remark& remark : remarks_) {
      const auto is_its_input = [&](const Input& input) {
        return input.name == remark.key && !label(input.label).empty();
      };
      const auto places_it = [&](const Config& config) {
        return config.part == remark.part && is_asked(config) &&
               (config.name == remark.key || std::ranges::any_of(config.inputs, is_its_input));
      };
      if (std::ranges::none_of(draft.configs, places_it)) show(remark);
    }
  }

  static std::string answered(const std::optional<std::string>& answer) {
    if (!answer) fail(ErrorKind::kCancelled, "The input ended before the form did, so nothing was saved.");
    return *answer;
  }

  std::string ask(const std::string& prompt, const std::string& old) {
    return answered(console_.read_answer(prompt, old));
  }

  void ask_for_insert_statement() {
    if (!trim(ask("Table SQL statement: ", "")).empty())
      fail(ErrorKind::kUsage, "A job cannot write through a SQL statement of its own. Name the table instead.");
  }

  void fill_input(Input& input) {
    const std::string prompt = visible(label(input.label)) + ": ";
    if (input.secret) {
      if (const std::string typed = answered(console_.read_secret(prompt)); !typed.empty()) input.assign(typed);
    } else if (input.type == InputType::kMap) {
      say(prompt + "\n");
      fill_map(input.value);
    } else if (input.type == InputType::kList && is_old_) {
      const std::vector<std::string> names = input.value.is_null() ? Json::array() : input.value;
      input.assign_names(ask(prompt, join(names, ",")));
    } else if (input.type == InputType::kList) {
      say(prompt + "\n");
      fill_list(input.value);
    } else {
      fill_scalar(input, prompt);
    }
  }

  void fill_scalar(Input& input, std::string prompt) {
    std::string old = input.text();
    if (input.type == InputType::kEnum) {
      say(std::exchange(prompt, "Choose: ") + "\n");
      for (size_t i = 0; i < input.choices.size(); ++i) {
        say(fmt::format("  {} : {}\n", i, visible(input.choices[i])));
        if (input.choices[i] == input.text()) old = std::to_string(i);
      }
    }
    while (true) {
      std::string answer = ask(prompt, old);
      if (const auto index = parse_integer<size_t>(trim(answer)); index && *index < input.choices.size())
        answer = input.choices[*index];
      try {
        input.assign(answer);
        return;
      } catch (const Error& error) {
        say(fmt::format("Error message: {}\n", error.what()));
      }
    }
  }

  void fill_map(Json& map) {
    while (true) {
      say(fmt::format("There are currently {} values in the map:\n", map.size()));
      for (const auto& entry : map.items()) say(visible(masked_entry(entry.key(), text_at(map, entry.key()))) + "\n");
      const std::string entry = ask("entry# ", "");
      if (entry.empty()) return;
      const size_t equals = entry.find('=');
      const std::string key = without_quotes(entry.substr(0, equals));
      if (equals != std::string::npos) {
        map[key] = without_quotes(entry.substr(equals + 1));
      } else if (map.contains(key)) {
        map.erase(key);
      } else {
        say("Error message: Type KEY=VALUE to add an entry, or its KEY to remove it.\n");
      }
    }
  }

  void fill_list(Json& list) {
    while (true) {
      say(fmt::format("There are currently {} values in the list:\n", list.size()));
      for (const Json& element : list) say(visible(element.get<std::string>()) + "\n");
      const std::string element = ask("element# ", "");
      if (element.empty()) return;
      // Sqoop had no way to take an element out.
      const auto same = std::ranges::find(list, Json(element));
      if (same == list.end()) {
        list.push_back(element);
      } else {
        list.erase(same);
      }
    }
  }

  Console& console_;
  bool is_old_;
  const std::vector<Remark>& remarks_;
};

}  // namespace

void fill_form(Console& console, Draft& draft, Release release, bool ask_name, const std::vector<Remark>& remarks) {
  FormFiller(console, release, remarks).fill(draft, ask_name);
}

}  // namespace ladle::shell
