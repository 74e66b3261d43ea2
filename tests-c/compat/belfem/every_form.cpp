// Calls each template of the shim, with non-const arguments as BELFEM does.
#include "commtools.hpp"

namespace belfem {

void call_every_form(real& value, Cell<real>& cell, Vector<real>& vector, Matrix<real>& matrix) {
  const auto in_turn = [](auto& data) {
    send(data, 1);
    receive(data, 1);
    broadcast(data);
  };
  in_turn(value);
  in_turn(cell);
  in_turn(vector);
  in_turn(matrix);

  index_t length = 1;
  send(&value, 1, 0);
  receive(&value, length, 1);
  broadcast(&value, 0, 1);
  allreduce(&value, &value, 1);
  allreduce_min(&value, &value, 1);
  share(cell);
  share(vector);

  const auto out_and_back = [](auto& entries) {
    distribute(entries);
    collect(entries);
  };
  Cell<Vector<real>> vectors;
  Cell<Matrix<real>> matrices;
  Cell<Cell<real>> cells;
  out_and_back(cell);
  out_and_back(vector);
  out_and_back(vectors);
  out_and_back(matrices);
  distribute(cells);

  const Vector<index_t> offsets{0, 1};
  distribute(&value, offsets);
  collect(&value, offsets);
}

}  // namespace belfem
