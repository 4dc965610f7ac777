y(1, i) = x(i)**2.5_c_double + x(i)**i + x(i)**(-3) + i**2
y(2, i) = sin(x(i)) + cos(x(i)) + tan(x(i) / 9) + atan2(x(i), 2d0) + tanh(x(i))
y(3, i) = exp(x(i)) + log(x(i)) + log10(x(i)) + sqrt(x(i)) + erf(x(i))
y(4, i) = mod(-x(i), 0.3d0) + modulo(-x(i), 0.3d0) + sign(x(i), -1d0) + abs(1 - x(i))
y(5, i) = floor(x(i)) + ceiling(x(i)) + int(anint(x(i))) + twice(x(i))
y(5, i) = y(5, i) + few(2) * many(4)
y(6, i) = exp(real(x(i))) + real(x(i))**1.5 + real(x(i))**i
