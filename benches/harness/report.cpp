#include "harness/report.hpp"

#include <algorithm>
#include <map>
#include <ostream>
#include <set>

#include "harness/measure.hpp"
#include "harness/table.hpp"

namespace bench {
namespace {

const char* interface_of(const Figure& figure) { return figure.side == kC ? "C" : "C++"; }

std::string time_of(const Case& one, Side side) {
  return one.seconds[side].empty() ? "" : time_text(median(one.seconds[side]));
}

std::string target_text(const Goal& goal) {
  std::string text = goal.least_mean > 0 ? "mean " + fixed(goal.least_mean, 2) : "";
  if (goal.floor > 0) {
    text += (text.empty() ? "floor " : ", floor ") + fixed(goal.floor, 2);
  }
  return text;
}

std::string verdict_text(const Goal& goal) {
  if (goal.below_floor() > 0) {
    return "no: " + std::to_string(goal.below_floor()) + " below";
  }
  return goal.is_met() ? "yes" : "no";
}

}  // namespace

std::string describe(const Case& one) {
  std::string text(one.operation->name);
  if (one.count > 0) {
    text += ", " + size_text(one.bytes()) + " of " + std::string(one.element->name);
  }
  return one.fresh ? text + ", fresh" : text;
}

void print_by_size(const std::vector<Case>& cases) {
  std::set<std::size_t> sizes;
  std::map<const Operation*, std::vector<Figure>> by_operation;
  for (const Figure& figure : figures_of(cases)) {
    by_operation[figure.one->operation].push_back(figure);
    if (!figure.one->drawn && figure.one->count > 0) {
      sizes.insert(figure.one->bytes());
    }
  }

  Table::Row heading{"Operation", "Mean", "Worst"};
  for (const std::size_t size : sizes) {
    heading.push_back(size_text(size));
  }
  Table table(heading);
  for (const auto& [operation, figures] : by_operation) {
    Table::Row row{std::string(operation->name), fixed(geometric_mean(figures), 2),
                   fixed(worst(figures), 2)};
    for (const std::size_t size : sizes) {
      const auto found = std::find_if(figures.begin(), figures.end(), [&](const Figure& figure) {
        return !figure.one->drawn && figure.one->bytes() == size;
      });
      row.push_back(found == figures.end() ? "" : fixed(found->ratio, 2));
    }
    table.add(row);
  }
  table.print();
}

void print_worst(const std::vector<Case>& cases, std::size_t rows) {
  std::vector<Figure> figures = figures_of(cases);
  std::sort(figures.begin(), figures.end(),
            [](const Figure& a, const Figure& b) { return a.ratio < b.ratio; });
  figures.resize(std::min(rows, figures.size()));

  Table table({"Ratio", "Case, worst first", "API", "MPI", "Ferry", "Boost.MPI", "Rounds"});
  for (const Figure& figure : figures) {
    const Case& one = *figure.one;
    table.add({fixed(figure.ratio, 2), describe(one), interface_of(figure), time_of(one, kMpi),
               time_of(one, figure.side), time_of(one, kBoost),
               std::to_string(one.seconds[kMpi].size())});
  }
  table.print();
}

void print_goals(const std::vector<Goal>& goals) {
  Table table({"Subject", "Ratios", "Mean", "Worst", "Goal", "Met"});
  for (const Goal& goal : goals) {
    const std::string target = target_text(goal);
    table.add({goal.subject, std::to_string(goal.figures.size()),
               fixed(geometric_mean(goal.figures), 2), fixed(worst(goal.figures), 2), target,
               target.empty() ? "" : verdict_text(goal)});
  }
  table.print();
}

void write_csv(const std::vector<Case>& cases, std::ostream& file) {
  file << "group,operation,api,element,buffers,bytes,ratio,mpi_s,ferry_s,boost_s,rounds\n";
  for (const Figure& figure : figures_of(cases)) {
    const Case& one = *figure.one;
    file << name_of(one.operation->group) << ',' << one.operation->name << ','
         << interface_of(figure) << ',' << one.element->name << ','
         << (one.fresh ? "fresh" : "reused") << ',' << one.bytes() << ',' << figure.ratio << ',';
    for (const Side side : {kMpi, figure.side, kBoost}) {
      if (!one.seconds[side].empty()) {
        file << median(one.seconds[side]);
      }
      file << ',';
    }
    file << one.seconds[kMpi].size() << '\n';
  }
}

}  // namespace bench
