//! Pictures that are stored turned or mirrored, as phones store them.

/// What must be done to a stored picture to show it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Orientation {
    /// Nothing.
    #[default]
    Upright,
    /// A quarter turn clockwise.
    Clockwise,
    HalfTurn,
    /// A quarter turn anticlockwise.
    Anticlockwise,
    /// Left and right change places.
    Mirrored,
    /// Top and bottom change places.
    Flipped,
    /// Rows become columns, and the top left corner stays.
    Transposed,
    /// Rows become columns, and the top right corner stays.
    Antitransposed,
}

impl Orientation {
    /// All eight.
    pub const ALL: [Self; 8] = [
        Self::Upright,
        Self::Clockwise,
        Self::HalfTurn,
        Self::Anticlockwise,
        Self::Mirrored,
        Self::Flipped,
        Self::Transposed,
        Self::Antitransposed,
    ];

    /// Whether the stored rows are shown as columns.
    pub fn transposes(self) -> bool {
        use Orientation::*;
        matches!(
            self,
            Clockwise | Anticlockwise | Transposed | Antitransposed
        )
    }

    /// Whether the stored columns are shown last to first, and whether the stored rows are.
    pub fn reverses(self) -> [bool; 2] {
        use Orientation::*;
        [
            matches!(self, HalfTurn | Anticlockwise | Mirrored | Antitransposed),
            matches!(self, HalfTurn | Clockwise | Flipped | Antitransposed),
        ]
    }

    /// Turns a stored width and height into the shown ones, or back.
    pub fn size<T>(self, [width, height]: [T; 2]) -> [T; 2] {
        if self.transposes() {
            [height, width]
        } else {
            [width, height]
        }
    }

    /// The stored column and row of the sample that is shown at `position`.
    #[inline]
    pub fn stored_position(self, position: [u32; 2], stored_size: [u32; 2]) -> [u32; 2] {
        let position = self.size(position);
        let reverses = self.reverses();
        [0, 1].map(|axis| {
            if reverses[axis] {
                stored_size[axis] - 1 - position[axis]
            } else {
                position[axis]
            }
        })
    }

    pub(crate) fn participle(self) -> &'static str {
        match self {
            Self::Upright => "left upright",
            Self::Clockwise => "turned 90° clockwise",
            Self::HalfTurn => "turned 180°",
            Self::Anticlockwise => "turned 90° anticlockwise",
            Self::Mirrored => "mirrored",
            Self::Flipped => "flipped top to bottom",
            Self::Transposed => "turned 90° clockwise and mirrored",
            Self::Antitransposed => "turned 90° anticlockwise and mirrored",
        }
    }
}
