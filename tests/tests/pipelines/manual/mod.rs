//! The manual is true: its commands run as they are written, and its tables match the product.

mod desk;
mod encodes;
mod pages;
mod pipelines;
mod programs;
mod tables;

/// Commands of one page that are checked together.
struct Recipe {
    page: &'static str,
    /// Each is a part of one command, and of no other on the page.
    marks: &'static [&'static str],
    /// Gets the commands in the order of `marks`.
    check: fn(&[String]),
}

impl Recipe {
    fn follow(&self) {
        println!("{}: {:?}", self.page, self.marks);
        (self.check)(&self.commands());
    }

    fn commands(&self) -> Vec<String> {
        let all = pages::commands(&pages::read(self.page));
        let marked = |mark: &&str| match &Vec::from_iter(
            all.iter().filter(|command| command.contains(mark)),
        )[..]
        {
            [command] => command.to_string(),
            found => panic!("{} has {} commands with {mark:?}", self.page, found.len()),
        };
        self.marks.iter().map(marked).collect()
    }
}

/// The command with a part changed that a test cannot keep.
#[track_caller]
fn with(command: &str, part: &str, stand_in: &str) -> String {
    assert!(command.contains(part), "no {part:?} in {command}");
    command.replace(part, stand_in)
}

#[test]
fn no_command_that_uses_the_product_goes_unchecked() {
    const PROGRAMS: [&str; 4] = [
        "gst-launch-1.0",
        "vmafcompare",
        "vmafcompare-examples",
        "python3",
    ];
    for name in pages::names() {
        let page = pages::read(&name);
        let recipes = pipelines::RECIPES
            .iter()
            .chain(programs::RECIPES)
            .chain(encodes::RECIPES)
            .chain([
                &programs::WITH_FFMPEG,
                &programs::WITH_SOFTWARE_DEVICE,
                &programs::WITH_PYTHON,
                &programs::CHECK,
                &pipelines::WITH_VULKAN_IMAGES,
            ])
            .filter(|recipe| recipe.page == name);
        let checked: Vec<_> = recipes.flat_map(Recipe::commands).collect();
        // `exec` needs an FFmpeg that loads libvmaf, so the C library's tests run it.
        let commands = pages::commands(&page).into_iter();
        for command in commands.filter(|command| !command.starts_with("vmafcompare exec ")) {
            let uses_the_product = command
                .split_whitespace()
                .any(|word| PROGRAMS.contains(&word));
            assert!(
                !uses_the_product || checked.contains(&command),
                "{name} needs a recipe for: {command}"
            );
        }
        assert!(
            !pages::prose(&page).contains("gst-launch-1.0 "),
            "{name} has a pipeline outside its code blocks"
        );
    }
}
