// Each line of `misuse` must give one compile error, and no more. OneErrorEach.cmake checks that
// against the text after "refused:".
#include <ferry/ferry.hpp>
#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

struct Named {
  std::string name;
};

struct Point {
  double x, y;
};

void misuse(const ferry::Comm& comm, ferry::Halo& halo, std::vector<Point>& points,
            std::vector<float>& floats, std::vector<std::string>& names) {
  comm.send(Named{}, 0);                                         // refused: unsupported type
  comm.send("a literal", 0);                                     // refused: unsupported type
  comm.send(points.data(), 0);                                   // refused: unsupported type
  (void)comm.receive<std::vector<bool>>(0);                      // refused: unsupported type
  (void)comm.all_gather(std::list<int>());                       // refused: unsupported type
  (void)comm.all_reduce(std::set<int>());                        // refused: unsupported type
  (void)comm.all_to_all(std::vector<Named>());                   // refused: unsupported type
  (void)comm.sparse_exchange(std::map<int, std::list<char>>());  // refused: unsupported type
  (void)comm.all_reduce(points);                                 // refused: the operation
  comm.sort(points);                                             // refused: the operation
  comm.sort(names);                                              // refused: resizable, contiguous
  comm.all_gather(1.0, floats);                                  // refused: the result's type
  (void)comm.start_send(names, 0, ferry::Tag{0});                // refused: a value or a contiguous
  halo.update(names);                                            // refused: contiguous container
  (void)halo.begin_update(floats);                               // refused: pass std::move
  ferry::Halo(comm, floats, std::vector<int>());                 // refused: container of integers
}
