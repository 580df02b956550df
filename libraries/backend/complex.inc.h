// Complex values as plain arithmetic, which a GPU loads in one piece and which skips std::complex's NaN recovery.
//
// This file has no guard and no namespace, because SIMD code is compiled once for each instruction set. Include it in a
// namespace that has `Real`, which is float or a vector of floats, and `Real constant(float)`, after
// core/host_device.h. complex.h does so for float.

struct alignas(2 * sizeof(Real)) Complex {
    Real re;
    Real im;
};

CORRAL_INLINE Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
CORRAL_INLINE Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
CORRAL_INLINE Complex operator*(float a, const Complex& b) { return {constant(a) * b.re, constant(a) * b.im}; }
CORRAL_INLINE Complex operator*(const Complex& a, const Complex& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
/// The real and the imaginary part of a conj(b).
CORRAL_INLINE Real dot(const Complex& a, const Complex& b) { return a.re * b.re + a.im * b.im; }
CORRAL_INLINE Real cross(const Complex& a, const Complex& b) { return a.im * b.re - a.re * b.im; }
/// conj(a) b
CORRAL_INLINE Complex conjugate_times(const Complex& a, const Complex& b) { return {dot(b, a), cross(b, a)}; }
