#pragma once

// The errors are public, since a Session throws them.
#include "warpsim/errors.hpp"
