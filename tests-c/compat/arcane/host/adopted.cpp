// All that is left of MpiAdapter.cc.
#include <ferry/compat/arcane.ipp>
