#include <algorithm>

#include "vgpu/ptx/syntax.hpp"

namespace overlap::ptx {
namespace {

/// Whether it is floating-point arithmetic that names no rounding and does not saturate.
bool may_contract(const Statement& statement) {
  const auto& modifiers = statement.modifiers;
  if (statement.arguments.size() != 3 || modifiers.empty()) return false;
  const auto type = type_named(modifiers.back());
  return type && type->is_float() && modifiers.size() == (modifiers.front() == "ftz" ? 2U : 1U);
}

/// The statements that write each name, and those that read it.
struct Mentions {
  std::vector<std::size_t> writers;
  std::vector<std::size_t> readers;
};
using MentionsByName = std::unordered_map<std::string_view, Mentions>;

MentionsByName find_mentions(const std::vector<Statement>& statements) {
  MentionsByName mentions;
  for (std::size_t at = 0; at < statements.size(); ++at) {
    for (const Argument& argument : statements[at].arguments) {
      const bool writes =
          &argument == statements[at].arguments.data() && argument.form != Argument::Form::address;
      const auto note = [&](std::string_view name) {
        if (!name.empty()) (writes ? mentions[name].writers : mentions[name].readers).push_back(at);
      };
      note(argument.name);
      for (const Argument& item : argument.items) note(item.name);
    }
  }
  return mentions;
}

/// Whether the factors of statement `product` are still in their registers at statement `sum`.
bool can_fuse(const std::vector<Statement>& statements, std::size_t product, std::size_t sum,
              MentionsByName& mentions) {
  const Statement& multiply = statements[product];
  const Statement& add = statements[sum];
  if (sum < product || (add.opcode != "add" && add.opcode != "sub") || !may_contract(add) ||
      add.modifiers != multiply.modifiers || add.arguments[1].name == add.arguments[2].name) {
    return false;
  }
  const auto is_label = [](const Statement& statement) { return !statement.label.empty(); };
  if (std::any_of(&multiply, &add, is_label)) return false;
  const auto is_between = [=](std::size_t at) { return at >= product && at < sum; };
  const auto survives = [&](const Argument& factor) {
    const auto& writers = mentions[factor.name].writers;
    return std::none_of(writers.begin(), writers.end(), is_between);
  };
  return survives(multiply.arguments[1]) && survives(multiply.arguments[2]);
}

void fuse(const Statement& multiply, Statement& add) {
  const bool product_first = add.arguments[1].name == multiply.arguments[0].name;
  add.arguments = {add.arguments[0], multiply.arguments[1], multiply.arguments[2],
                   add.arguments[product_first ? 2 : 1]};
  if (add.opcode == "sub") add.arguments[product_first ? 3 : 1].negated = true;
  add.opcode = "fma";
}

}  // namespace

void contract(Body& body) {
  auto& statements = body.statements;
  const auto is_product = [](const Statement& statement) {
    return statement.opcode == "mul" && statement.guard.name.empty() && may_contract(statement);
  };
  if (std::none_of(statements.begin(), statements.end(), is_product)) return;

  MentionsByName mentions = find_mentions(statements);
  for (std::size_t at = 0; at < statements.size(); ++at) {
    if (!is_product(statements[at])) continue;
    const Mentions& product = mentions[statements[at].arguments[0].name];
    const auto fusable = [&](std::size_t sum) { return can_fuse(statements, at, sum, mentions); };
    if (product.writers.size() != 1 ||
        !std::all_of(product.readers.begin(), product.readers.end(), fusable)) {
      continue;
    }
    for (const std::size_t sum : product.readers) fuse(statements[at], statements[sum]);
    statements[at].opcode = {};
  }
}

}  // namespace overlap::ptx
