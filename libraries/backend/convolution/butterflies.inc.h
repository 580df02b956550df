// Forward transforms of a few values, unrolled at compile time so that they stay in registers.
//
// This file has no guard and no namespace, because SIMD code is compiled once for each instruction set. Include it in a
// namespace that has `Real`, which is float or a vector of floats, and `Real constant(float)`, after <utility>,
// <numbers> and core/host_device.h.

struct alignas(2 * sizeof(Real)) Complex {
    Real re;
    Real im;
};

#define CORRAL_UNROLLED HOST_DEVICE __attribute__((always_inline)) inline

CORRAL_UNROLLED Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
CORRAL_UNROLLED Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
CORRAL_UNROLLED Complex operator*(const Complex& a, const Complex& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
CORRAL_UNROLLED Complex scaled(const Complex& a, float factor) {
    return {a.re * constant(factor), a.im * constant(factor)};
}
/// conj(a) b
CORRAL_UNROLLED Complex conjugate_times(const Complex& a, const Complex& b) {
    return {a.re * b.re + a.im * b.im, a.re * b.im - a.im * b.re};
}
/// a - i b and a + i b
CORRAL_UNROLLED void cross(const Complex& a, const Complex& b, Complex& minus, Complex& plus) {
    minus = {a.re + b.im, a.im - b.re};
    plus = {a.re - b.im, a.im + b.re};
}

/// The cosine of at most a full turn. std::cos is not constexpr.
HOST_DEVICE constexpr float cosine_of_turns(double turns) {
    const double angle = 2 * std::numbers::pi * turns;
    double sum = 1;
    double term = 1;
    for (int power = 2; power < 50; power += 2) sum += term *= -angle * angle / (power * (power - 1));
    return static_cast<float>(sum);
}

/// a exp(-2 pi i K / N)
template <int K, int N>
CORRAL_UNROLLED Complex turned(const Complex& a) {
    constexpr float cosine = cosine_of_turns(1.0 * K / N);
    constexpr float minus_sine = -cosine_of_turns(1.0 * K / N - 0.25);
    if constexpr (K == 0)
        return a;
    else if constexpr (4 * K == N)
        return {a.im, a.re * constant(-1)};
    else if constexpr (8 * K == N)
        return scaled({a.re + a.im, a.im - a.re}, cosine);
    else if constexpr (8 * K == 3 * N)
        return scaled({a.re - a.im, a.im + a.re}, cosine);
    else
        return a * Complex{constant(cosine), constant(minus_sine)};
}

/// Makes frequency K, and its aliases, of N values from the transforms of their interleaved parts.
template <int N, int Parts, int K>
CORRAL_UNROLLED void butterfly(Complex* values) {
    constexpr ptrdiff_t part = N / Parts;
    Complex* at = values + K;
    const Complex a = at[0];
    const Complex b = turned<K, N>(at[part]);
    if constexpr (Parts == 2) {
        at[0] = a + b;
        at[part] = a - b;
    } else if constexpr (Parts == 3) {
        const Complex c = turned<2 * K, N>(at[2 * part]);
        at[0] = a + (b + c);
        cross(a - scaled(b + c, 0.5F), scaled(b - c, static_cast<float>(std::numbers::sqrt3 / 2)), at[part],
              at[2 * part]);
    } else {
        const Complex c = turned<2 * K, N>(at[2 * part]);
        const Complex d = turned<3 * K, N>(at[3 * part]);
        at[0] = (a + c) + (b + d);
        at[2 * part] = (a + c) - (b + d);
        cross(a - c, b - d, at[part], at[3 * part]);
    }
}

template <int N, int Stride = 1>
CORRAL_UNROLLED void transform(const Complex* input, Complex* output);

template <int N, int Stride, int... Part, int... K>
CORRAL_UNROLLED void transform_by_parts(const Complex* input, Complex* output, std::integer_sequence<int, Part...>,
                                        std::integer_sequence<int, K...>) {
    constexpr int parts = sizeof...(Part);
    (transform<N / parts, Stride * parts>(input + Part * Stride, output + Part * (N / parts)), ...);
    (butterfly<N, parts, K>(output), ...);
}

/// The spectrum of N values that lie `Stride` apart, in natural order. N has no prime factors but 2 and 3.
template <int N, int Stride>
CORRAL_UNROLLED void transform(const Complex* input, Complex* output) {
    if constexpr (N == 1) {
        *output = *input;
    } else {
        constexpr int parts = N % 4 == 0 ? 4 : (N % 3 == 0 ? 3 : 2);
        transform_by_parts<N, Stride>(input, output, std::make_integer_sequence<int, parts>(),
                                      std::make_integer_sequence<int, N / parts>());
    }
}

#undef CORRAL_UNROLLED
