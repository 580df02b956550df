#pragma once

#include <stdexcept>

namespace corral {

/// The user's flags, files or arguments are at fault. The message names the file or value, and the cause.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A device or its driver failed, or is missing.
class DeviceError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class OutOfDeviceMemory : public DeviceError {
public:
    using DeviceError::DeviceError;
};

}  // namespace corral
