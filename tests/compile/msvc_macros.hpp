#pragma once

// The macros that windows.h defines under MSVC but not under MinGW. libstdc++ undefines `min` and
// `max` and cannot be parsed with them, so it comes first.
#include <windows.h>

#include <bits/stdc++.h>

#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define small char
