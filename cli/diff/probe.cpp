#include "cli/diff/probe.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"

namespace tollgate::cli::diff {
namespace {

std::string spelt(const Input& input, const InputValue& value) {
  switch (input.form) {
    case Input::Form::minutes:
      return value.number == 0 ? "0" : format_slurm_duration(std::chrono::minutes(value.number));
    case Input::Form::mebibytes:
      return value.number == 0 ? "0" : format_slurm_size(value.number);
    case Input::Form::instant:
      return fmt::format("now+{}", value.number);
    default:
      return input.is_number() ? std::to_string(value.number) : value.text;
  }
}

/// With what other inputs add to it, as a GPU's type does to --gpus.
std::string option_value(const Input& input, const InputValue& value, const InputValues& job) {
  const std::string text = spelt(input, value);
  const auto suffix = [&](std::string_view name, char mark, std::int64_t base = 0) {
    const InputValue* other = find_input(job, name);
    return other != nullptr ? fmt::format("{}{}", mark, base + other->number) : "";
  };
  if (input.group == "gpus") {
    const InputValue* type = find_input(job, "gpu-type");
    return (type != nullptr ? type->text + ":" : "") + text;
  }
  if (input.name == "--array") {
    return "1-" + text + suffix("throttle", '%');
  }
  if (input.name == "--nodes") {
    return text + suffix("more-nodes", '-', value.number);
  }
  if (input.name == "--gres") {
    return text + suffix("gres-count", ':');
  }
  return text + (input.name == "--licenses" ? suffix("license-count", ':') : "");
}

Names job_command(const Probe& probe) {
  Names words{"sbatch"};
  for (const auto& [input, value] : probe.job) {
    if (input->name == "program") {
      words.front() = value.text;
    } else if (input->name == "components") {
      words.insert(words.end(), {value.text, "--ntasks=1"});
    } else if (input->form == Input::Form::word) {
      words.push_back(value.text);
    } else if (input->name.starts_with("--")) {
      words.push_back(fmt::format("{}={}", input->name, option_value(*input, value, probe.job)));
    }
  }
  words.insert(words.end(), probe.typed.begin(), probe.typed.end());
  return words;
}

Names update_command(const InputValues& update) {
  Names words{"scontrol", "update"};
  for (const auto& [input, value] : update) {
    words.push_back(input->key +
                    (input->form == Input::Form::mebibytes ? std::to_string(value.number) : spelt(*input, value)));
  }
  return words;
}

void add_circumstance(std::string_view name, const InputValue& value, DiffExample& example) {
  if (name == "user") {
    example.user = value.text;
  } else if (name == "host") {
    example.host = value.text;
  } else if (name == "at") {
    example.at += std::chrono::seconds(value.number);
  } else if (name == "state") {
    example.state = value.text;
  } else if (name == "elapsed") {
    example.elapsed = std::chrono::seconds(value.number);
  } else if (name.find('.') != std::string_view::npos) {
    example.facts[std::string(name)] = value.number;
  }
}

}  // namespace

void set_input(InputValues& values, const Input& input, InputValue value) {
  std::erase_if(values, [&](const auto& other) { return !input.group.empty() && other.first->group == input.group; });
  values[&input] = std::move(value);
}

const InputValue* find_input(const InputValues& values, std::string_view name) {
  const auto found = std::ranges::find(values, name, [](const auto& entry) { return entry.first->name; });
  return found == values.end() ? nullptr : &found->second;
}

DiffExample example_of(const Probe& probe, DiffExample plain) {
  plain.command = job_command(probe);
  if (!probe.update.empty()) {
    plain.submitted = std::exchange(plain.command, update_command(probe.update));
  }
  for (const auto& [input, value] : probe.job) {
    add_circumstance(input->name, value, plain);
  }
  return plain;
}

}  // namespace tollgate::cli::diff
