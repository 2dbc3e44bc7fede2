//! The manual's tables against the element and the command.

use std::collections::BTreeSet;

use gst::glib;
use gst::prelude::*;
use vmafcompare_tests::environment;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::parity::{feature_names, option_names};
use vmafcompare_tests::pipeline::{Feed, compare};

use super::pages::{self, quoted, rows, section};
use crate::SMALL;

const ELEMENT: &str = "docs/element.md";

/// Without those of every GStreamer object.
pub fn own_properties() -> Vec<glib::ParamSpec> {
    environment::init();
    let element = gst::ElementFactory::make("vmafcompare").build().unwrap();
    element
        .list_properties()
        .iter()
        .filter(|spec| spec.owner_type() == element.type_())
        .cloned()
        .collect()
}

fn default_as_written(spec: &glib::ParamSpec) -> String {
    const SECOND: u64 = 1_000_000_000;
    const GIB: u64 = 1 << 30;
    let value = spec.default_value();
    if !spec.flags().contains(glib::ParamFlags::WRITABLE) {
        return "read-only".into();
    }
    if let Some((_, variant)) = glib::EnumValue::from_value(value) {
        return format!("`{}`", variant.nick());
    }
    match (value.get::<Option<&str>>(), value.get::<u64>()) {
        (Ok(None), _) => "none".into(),
        (Ok(Some("")), _) => "empty".into(),
        (Ok(Some(text)), _) => format!("`{text}`"),
        (_, Ok(time @ 1..)) if time.is_multiple_of(SECOND) => format!("{} s", time / SECOND),
        (_, Ok(bytes @ 1..)) if bytes.is_multiple_of(GIB) => format!("{} GiB", bytes / GIB),
        _ => value.serialize().unwrap().into(),
    }
}

#[test]
fn every_property_has_its_default_and_its_choices() {
    let page = pages::read(ELEMENT);
    let specs = own_properties();
    let rows = rows(section(&page, "Properties"));
    let listed: BTreeSet<_> = rows.iter().flat_map(|row| quoted(row[0])).collect();
    assert_eq!(listed, specs.iter().map(|spec| spec.name()).collect());
    for spec in &specs {
        let row = rows
            .iter()
            .find(|row| quoted(row[0]).contains(&spec.name()))
            .unwrap();
        assert_eq!(
            row[1].split(',').next().unwrap(),
            default_as_written(spec),
            "{}",
            spec.name()
        );
        for choice in glib::EnumClass::with_type(spec.value_type())
            .iter()
            .flat_map(|class| class.values())
        {
            assert!(
                quoted(row[2]).contains(&choice.nick()),
                "{} lacks {}",
                spec.name(),
                choice.nick()
            );
        }
    }
}

#[test]
fn every_format_is_listed() {
    environment::init();
    let factory = gst::ElementFactory::find("vmafcompare").unwrap();
    let caps = factory.static_pad_templates().iter().next().unwrap().caps();
    let formats = caps
        .iter_with_features()
        .filter(|(_, memory)| memory.contains("memory:SystemMemory"))
        .flat_map(|(plain, _)| plain.get::<gst::ListRef>("format").unwrap().as_slice());
    // The page has these in words, since not every GStreamer has them.
    let formats = formats
        .map(|name| name.get().unwrap())
        .filter(|name| !["GBR_16LE", "Y216_LE", "Y416_LE"].contains(name));
    let page = pages::read(ELEMENT);
    let table = section(&page, "Pictures")
        .lines()
        .filter(|line| line.starts_with('|'));
    assert_eq!(
        BTreeSet::from_iter(table.flat_map(quoted)),
        formats.collect()
    );
}

#[test]
fn every_field_of_every_message_is_described() {
    let feed = Feed::plain(&film(SMALL, &[(Shot::Moving(0.01), 12)], 1));
    let settings = "model=none features=psnr=enable_chroma=false pairing=content window=1000000000 profile=true";
    let seen = compare([&feed, &feed], &format!("{settings} alarms=psnr_y<99")).ok();
    let alignment = &seen.alignments[0].1;
    let profile = seen.profile.as_ref().unwrap();
    let messages = [
        &seen.setups[0],
        &seen.frames[0],
        seen.summary(),
        &seen.windows[0],
        &seen.alarms[0],
        alignment,
        profile,
    ];

    let page = pages::read(ELEMENT);
    let rows = rows(section(&page, "Messages"));
    let (kinds, statistics): (Vec<_>, Vec<_>) = rows
        .iter()
        .partition(|row| row[0].starts_with("`vmafcompare-"));
    let statistic = |name: &str| format!("psnr_y{}", name.trim_start_matches("KEY"));
    let statistics: BTreeSet<_> = statistics
        .iter()
        .flat_map(|row| quoted(row[0]))
        .map(statistic)
        .collect();
    assert_eq!(
        Vec::from_iter(kinds.iter().map(|row| quoted(row[0])[0])),
        messages.map(|message| message.name())
    );
    assert!(
        statistics
            .iter()
            .all(|name| seen.summary().has_field(name.as_str())),
        "{statistics:?}"
    );
    for (row, message) in kinds.iter().zip(messages) {
        let named = quoted(row[2]);
        let is_described = |field: &str| match message.name().as_str() {
            _ if named.contains(&field) || statistics.contains(field) => true,
            "vmafcompare-setup" => field
                .split_once('-')
                .is_some_and(|(_, rest)| named.contains(&rest)),
            "vmafcompare-window" => seen.summary().has_field(field),
            _ => false,
        };
        message
            .fields()
            .for_each(|field| assert!(is_described(field), "{}: {field}", message.name()));
    }
}

#[test]
fn every_feature_and_option_is_described() {
    let page = pages::read("docs/metrics.md");
    let features = feature_names();
    let headings = page
        .lines()
        .filter(|line| line.starts_with("## "))
        .flat_map(quoted);
    assert_eq!(
        BTreeSet::from_iter(headings),
        features.iter().map(String::as_str).collect()
    );

    let options: BTreeSet<_> = features
        .iter()
        .flat_map(|feature| option_names(feature))
        .collect();
    let tables = page
        .split("\n\n")
        .filter(|paragraph| paragraph.starts_with("| Option |"));
    let mut listed = BTreeSet::new();
    for row in tables.flat_map(rows) {
        match quoted(row[0])[..] {
            [first, last] if row[0].contains(" to ") => {
                listed.extend([first.to_owned(), last.to_owned()]);
                listed.extend(options.range(first.to_owned()..last.to_owned()).cloned());
            }
            ref names => listed.extend(names.iter().map(|name| name.to_string())),
        }
    }
    assert_eq!(listed, options);
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = heading
        .trim_start_matches('#')
        .trim()
        .chars()
        .filter(|&c| c.is_alphanumeric() || " -_".contains(c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[test]
fn every_link_leads_somewhere() {
    for name in pages::names() {
        let own = environment::root().join(&name);
        let prose = pages::prose(&pages::read(&name));
        for link in prose
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
        {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                own.clone()
            } else {
                own.parent().unwrap().join(file)
            };
            let has_heading = |page: String| {
                page.lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            let is_there = target.exists()
                && (wanted.is_empty() || has_heading(std::fs::read_to_string(target).unwrap()));
            assert!(is_there || link.starts_with("https://"), "{name}: {link}");
        }
    }
}
