//! The Sobel operator.

/// The gradient to the right and downwards, for each sample of the middle row but its first and its last.
#[inline(always)]
pub(super) fn gradients<T: Copy + Into<i32>>(
    [above, middle, below]: [&[T]; 3],
) -> impl Iterator<Item = [i32; 2]> {
    let neighbourhoods = above
        .windows(3)
        .zip(middle.windows(3))
        .zip(below.windows(3));
    neighbourhoods.map(|((above, middle), below)| {
        let weighed = |one: T, centre: T, other: T| one.into() + 2 * centre.into() + other.into();
        [
            weighed(above[2], middle[2], below[2]) - weighed(above[0], middle[0], below[0]),
            weighed(below[0], below[1], below[2]) - weighed(above[0], above[1], above[2]),
        ]
    })
}
