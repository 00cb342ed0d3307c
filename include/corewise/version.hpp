#pragma once

// The build and the Python package read the version from here.
// NOLINTBEGIN(modernize-macro-to-enum): they are for #if
#define COREWISE_VERSION_MAJOR 0
#define COREWISE_VERSION_MINOR 1
#define COREWISE_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

/// For comparisons: 1.2.3 is 10203.
#define COREWISE_VERSION_NUMBER \
  ((COREWISE_VERSION_MAJOR * 10000) + (COREWISE_VERSION_MINOR * 100) + COREWISE_VERSION_PATCH)

/// As a string, such as "1.2.3".
#define COREWISE_VERSION \
  COREWISE_DOTTED(COREWISE_VERSION_MAJOR, COREWISE_VERSION_MINOR, COREWISE_VERSION_PATCH)

#define COREWISE_DOTTED(a, b, c) COREWISE_QUOTED(a) "." COREWISE_QUOTED(b) "." COREWISE_QUOTED(c)
#define COREWISE_QUOTED(number) #number
