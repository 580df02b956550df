#pragma once

#include "core/error.h"

/// For clients written against Xmipp, which catch this name. What is thrown is corral::InputError for a bad argument,
/// std::logic_error for a call out of order, and corral::DeviceError or corral::OutOfDeviceMemory for the GPU.
using XmippError = std::exception;
