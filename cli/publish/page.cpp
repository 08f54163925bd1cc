#include "cli/publish/page.h"

#include <fmt/format.h>

#include <set>

#include "cli/publish/markdown.h"

namespace tollgate::cli::publish {
namespace {

std::string rules_section(const Survey& found) {
  Names items;
  std::set<const Group*> listed;
  for (const Rule* rule : found.rules) {
    std::string indent;
    for (const Group* group : groups_of(*rule)) {
      if (group->description.empty()) {
        continue;
      }
      if (listed.insert(group).second) {
        items.push_back(fmt::format("{}- {}: {}", indent, code(group->id), escaped(group->description)));
      }
      indent += "  ";
    }
    if (!rule->description.empty()) {
      const bool only_warns = rule->mode == Mode::warn && rule->can_refuse();
      items.push_back(fmt::format("{}- {}{}: {}", indent, code(rule->id), only_warns ? " (only a warning)" : "",
                                  escaped(rule->description)));
    }
  }
  return items.empty() ? "" : paragraphs({"## Rules", "Messages about a job name these rules.", join(items, "\n")});
}

std::string help_line(const std::string& help) {
  const bool is_link = (help.starts_with("https://") || help.starts_with("http://")) &&
                       help.find_first_of(" <>") == std::string::npos && printable(help) == help;
  return help.empty() ? "" : "More help: " + (is_link ? "<" + help + ">" : escaped(help));
}

}  // namespace

std::string page(const Survey& found) {
  const Policy& policy = *found.policy;
  const std::string& site = policy.site.empty() ? found.submitter->facts.cluster.name : policy.site;
  return paragraphs({"<!-- Written by `tollgate publish`. To change it, edit the policy. -->",
                     "# Running jobs on " + (site.empty() ? "this cluster" : escaped(site)), hardware_section(found),
                     defaults_section(found), limits_section(found), prices_section(found), rules_section(found),
                     help_line(policy.help)}) +
         "\n";
}

}  // namespace tollgate::cli::publish
