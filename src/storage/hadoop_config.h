#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/properties.h"
#include "storage/file_system.h"

namespace ladle {

/// Adds the properties of a local file in Hadoop's XML form, and of those it includes, replacing any of the same name.
void load_hadoop_xml(const std::string& path, Properties& properties);

/// Adds Hadoop's core-site.xml, emrfs-site.xml, hdfs-site.xml and mapred-site.xml, then oraoop-site.xml and
/// sqoop-site.xml, where they exist, and then the `further` files. A property that one of them marks as final is not
/// replaced by a later one.
void load_hadoop_site(Properties& properties, std::span<const std::string> further = {});

/// $HADOOP_CONF_DIR, else etc/hadoop below $HADOOP_COMMON_HOME or $HADOOP_HOME, else /etc/hadoop/conf.
std::string hadoop_conf_directory();
/// $SQOOP_CONF_DIR, else $SQOOP_HOME/conf, else /etc/sqoop/conf.
std::string sqoop_conf_directory();

/// A property as Hadoop reads it: trimmed, with each ${name} and ${env.NAME} filled in. Nothing if it is empty.
std::optional<std::string> hadoop_value(const Properties& properties, std::string_view name);
/// The same, split at commas.
std::vector<std::string> hadoop_list(const Properties& properties, std::string_view name);
/// The same, as a count of bytes such as 128m. Throws a usage Error if it is none.
std::optional<int64_t> hadoop_size(const Properties& properties, std::string_view name);

/// $HADOOP_USER_NAME, else the name of this process's user.
std::string hadoop_user();

}  // namespace ladle
