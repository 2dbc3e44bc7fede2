// About 35 bits from pairs of floats, for results that libvmaf computes in doubles and rounds once.
// A "short" float has 12 bits, so that the product of two is exact, with or without a fused multiply-add.

const uint SHORT_MASK = 0xfffff000;

// The value is head + tail, and the tail is much the smaller.
struct Wide {
    float head;
    float tail;
};

float shorten(float value) {
    return uintBitsToFloat(floatBitsToUint(value) & SHORT_MASK);
}

Wide withShortHead(Wide x) {
    float head = shorten(x.head);
    precise float tail = (x.head - head) + x.tail;
    return Wide(head, tail);
}

Wide split(float value) {
    float head = shorten(value);
    precise float tail = value - head;
    return Wide(head, tail);
}

// Both heads are short.
Wide multiply(Wide x, Wide y) {
    precise float head = x.head * y.head;
    precise float tail = x.head * y.tail + x.tail * (y.head + y.tail);
    return Wide(head, tail);
}

Wide add(Wide x, Wide y) {
    precise float head = x.head + y.head;
    precise float taken = head - x.head;
    precise float tail = ((x.head - (head - taken)) + (y.head - taken)) + (x.tail + y.tail);
    return Wide(head, tail);
}

float narrow(Wide x) {
    precise float value = x.head + x.tail;
    return value;
}

// The device's estimate is only a start, so its accuracy does not matter.
float cubeRoot(Wide x) {
    float root = shorten(pow(narrow(x), 1.0 / 3));
    precise float exactSquare = root * root;
    Wide square = split(exactSquare);
    precise float missing = ((x.head - square.head * root) - square.tail * root) + x.tail;
    float share = missing / (exactSquare * root);
    float correction = root * share * (1.0 / 3 + share * (-1.0 / 9 + share * (5.0 / 81)));
    return narrow(Wide(root, correction));
}

float roundedLength(vec2 v) {
    Wide x = split(v.x), y = split(v.y);
    Wide squared = add(multiply(x, x), multiply(y, y));
    float estimate = sqrt(narrow(squared));
    Wide root = split(estimate), back = multiply(root, root);
    precise float missing = (squared.head - back.head) + (squared.tail - back.tail);
    return estimate > 0 ? narrow(Wide(estimate, missing / (2 * estimate))) : 0;
}
