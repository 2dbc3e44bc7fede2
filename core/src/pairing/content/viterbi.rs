//! The cheapest way to give each of a row of distorted frames a reference frame, and how sure each choice is.
//!
//! A choice costs what the pictures say against it. A step from one frame's choice to the next one's is free if it
//! keeps the delay, and costs [`JUMP`] otherwise. So one odd picture cannot move the lock, and a still scene keeps it.

/// The unit of all costs.
pub const JUMP: f32 = 1.0;
/// A choice with this margin is accepted at once. Keeping the delay alone gives a margin of [`JUMP`].
pub const SURE: f32 = 1.5 * JUMP;
/// The cost of a step that stays on the same reference frame, where the distorted picture has stayed the same too.
const REPEAT: f32 = 0.25 * JUMP;
/// The cost of the same step, where the distorted picture has changed.
const CHANGED_REPEAT: f32 = 2.5 * JUMP;
/// An error in time costs nothing up to the first of these, in frames, and a whole jump from the second.
const JITTER: (f32, f32) = (0.35, 0.65);
/// The cost of each second of delay. It only decides between the rounds of a loop.
const DELAY_COST: f32 = 1e-3;

/// A reference frame. Times are in seconds.
#[derive(Clone, Copy)]
pub struct Column {
    pub time: f64,
    pub period: f64,
    /// Frames with the same identity are no rivals: either will do.
    pub identity: u64,
}

/// A distorted frame.
pub struct Row {
    pub time: f64,
    /// What the pictures say against each column.
    pub costs: Vec<f32>,
    /// Its picture is the last frame's again.
    pub repeats: bool,
}

/// What the frame before the first row was paired at.
#[derive(Clone, Copy)]
pub struct Anchor {
    pub delay: f64,
    pub column: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub column: usize,
    /// How much more the cheapest way costs that gives the frame another picture.
    pub margin: f32,
}

impl Column {
    fn cost_of_expecting(&self, time: f64) -> f32 {
        let frames = ((self.time - time) / self.period).abs() as f32;
        JUMP * ((frames - JITTER.0) / (JITTER.1 - JITTER.0)).clamp(0.0, 1.0)
    }
}

impl Row {
    /// The cost of a step that stays on its reference frame, which would cost `on_time` by the clock.
    fn cost_of_staying(&self, on_time: f32) -> f32 {
        if self.repeats {
            on_time.min(REPEAT)
        } else if on_time < JUMP {
            on_time
        } else {
            CHANGED_REPEAT
        }
    }
}

/// Calls `visit` with the two columns and the cost of each step to `row` that may cost less than a jump.
fn for_cheap_steps(
    columns: &[Column],
    before: &Row,
    row: &Row,
    mut visit: impl FnMut(usize, usize, f32),
) {
    let mut below = 0;
    for (from, column) in columns.iter().enumerate() {
        let expected = column.time + (row.time - before.time);
        below = below.max(from);
        while columns
            .get(below + 1)
            .is_some_and(|next| next.time <= expected)
        {
            below += 1;
        }
        visit(
            from,
            from,
            row.cost_of_staying(column.cost_of_expecting(expected)),
        );
        for (to, column) in columns
            .iter()
            .enumerate()
            .skip(below)
            .take(2)
            .filter(|&(to, _)| to > from)
        {
            visit(from, to, column.cost_of_expecting(expected));
        }
    }
}

/// For each cost, the least of those before it.
fn running_minimum<'a>(costs: impl Iterator<Item = &'a f32>) -> impl Iterator<Item = f32> {
    costs.scan(f32::INFINITY, |least, &cost| {
        Some(std::mem::replace(least, least.min(cost)))
    })
}

fn plus(costs: &[f32], row: &Row) -> Vec<f32> {
    costs
        .iter()
        .zip(&row.costs)
        .map(|(cost, own)| cost + own)
        .collect()
}

/// A choice for each row. The choices never go backwards.
pub fn solve(columns: &[Column], rows: &[Row], anchor: Option<Anchor>) -> Vec<Choice> {
    let Some(first) = rows.first().filter(|_| !columns.is_empty()) else {
        return Vec::new();
    };
    let entry = |(position, column): (usize, &Column)| match anchor {
        Some(anchor) => {
            let cost = column.cost_of_expecting(first.time - anchor.delay);
            if anchor.column == Some(position) {
                first.cost_of_staying(cost)
            } else {
                cost
            }
        }
        None => DELAY_COST * (first.time - column.time).abs() as f32,
    };
    // The cheapest way to each choice, with the choice itself.
    let mut up_to = vec![plus(
        &columns.iter().enumerate().map(entry).collect::<Vec<_>>(),
        first,
    )];
    for (before, row) in rows.iter().zip(&rows[1..]) {
        let last = &up_to[up_to.len() - 1];
        let mut arrivals: Vec<_> = running_minimum(last.iter())
            .map(|cost| cost + JUMP)
            .collect();
        for_cheap_steps(columns, before, row, |from, to, cost| {
            arrivals[to] = arrivals[to].min(last[from] + cost)
        });
        up_to.push(plus(&arrivals, row));
    }
    // The cheapest way on from each choice.
    let mut onwards = vec![0.0; columns.len()];
    let mut choices = Vec::with_capacity(rows.len());
    for position in (0..rows.len()).rev() {
        choices.push(choose(
            columns,
            up_to[position]
                .iter()
                .zip(&onwards)
                .map(|(up_to, onwards)| up_to + onwards),
        ));
        if let Some(before) = position.checked_sub(1) {
            let ahead = plus(&onwards, &rows[position]);
            onwards = running_minimum(ahead.iter().rev())
                .map(|cost| cost + JUMP)
                .collect();
            onwards.reverse();
            let visit = |from: usize, to: usize, cost: f32| {
                onwards[from] = onwards[from].min(cost + ahead[to])
            };
            for_cheap_steps(columns, &rows[before], &rows[position], visit);
        }
    }
    choices.reverse();
    choices
}

fn choose(columns: &[Column], totals: impl Iterator<Item = f32> + Clone) -> Choice {
    let (column, best) = totals
        .clone()
        .enumerate()
        .min_by(|one, other| one.1.total_cmp(&other.1))
        .unwrap_or_default();
    let rivals = totals
        .zip(columns)
        .filter(|(_, rival)| rival.identity != columns[column].identity);
    Choice {
        column,
        margin: rivals.fold(f32::INFINITY, |least, (total, _)| least.min(total)) - best,
    }
}
