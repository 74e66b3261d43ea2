// Arcane's MpiAdapter on Ferry. MpiAdapter.cc becomes one line that includes this file, and
// internal/MpiAdapter.h stays as it is. C++20. See docs/arcane.md.
#ifndef FERRY_COMPAT_ARCANE_IPP
#define FERRY_COMPAT_ARCANE_IPP

#include <ferry/compat/arcane/adapter.ipp>
#include <ferry/compat/arcane/collectives.ipp>
#include <ferry/compat/arcane/messages.ipp>
#include <ferry/compat/arcane/waits.ipp>

#endif
