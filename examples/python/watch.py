#!/usr/bin/env python3
"""Runs a pipeline that has a vmafcompare element, and prints what the element says.

Usage: watch.py PIPELINE...
"""

import sys
from typing import Any

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402

SECOND = 1e9


def scores(fields: dict[str, Any]) -> str:
    """The frame count and the means of a window or a summary."""
    means = [f"{key} {fields[key]:.3f}" for key in fields if f"{key}-min" in fields]
    return ", ".join([f"{fields['frames']} frames", *means])


def keys(setup: Gst.Structure) -> list[str]:
    """Without gst-python's overrides, only get_array can read an array."""
    array = setup.get_array("keys")[1]
    return [array.get_nth(index) for index in range(array.n_values)]


def describe(structure: Gst.Structure) -> str | None:
    element, _, kind = structure.get_name().partition("-")
    if element != "vmafcompare" or kind in ("frame", "profile"):
        return None
    names = [structure.nth_field_name(index) for index in range(structure.n_fields())]
    arrays = ("keys", "adjustments")
    fields: dict[str, Any] = {
        name: structure.get_value(name) for name in names if name not in arrays
    }
    match kind:
        case "setup":
            where = "scoring at {width}x{height} on {device}".format_map(fields)
            return f"{where}: {', '.join(keys(structure))}"
        case "window":
            return f"until {fields['end'] / SECOND:.2f} s: {scores(fields)}"
        case "alignment":
            return f"{fields['state']}, delay {fields['delay'] / SECOND:.3f} s"
        case "alarm":
            change = "raised" if fields["raised"] else "cleared"
            seconds = fields["running-time"] / SECOND
            return f"{change} {fields['alarm']} at {seconds:.2f} s"
        case "summary":
            return f"{fields['reason']}: {scores(fields)}"
    return None


def listen(bus: Gst.Bus, until_idle: bool = False) -> None:
    while True:
        # Python notices Ctrl-C only between calls.
        message = bus.timed_pop(0 if until_idle else 100 * Gst.MSECOND)
        if message is None:
            if until_idle:
                return
        elif message.type == Gst.MessageType.EOS:
            return
        elif message.type == Gst.MessageType.ERROR:
            sys.exit(f"error: {message.parse_error()[0].message}")
        elif message.type == Gst.MessageType.WARNING:
            print(f"warning: {message.parse_warning()[0].message}", file=sys.stderr)
        elif (fields := message.get_structure()) and (line := describe(fields)):
            print(line, flush=True)


def main(words: list[str]) -> None:
    if not words:
        sys.exit(__doc__)
    Gst.init([])
    try:
        pipeline = Gst.parse_launchv(words)
    except GLib.Error as error:
        sys.exit(f"error: {error.message}")
    bus = pipeline.get_bus()
    if bus is None:
        sys.exit("error: a single element is no pipeline")
    pipeline.set_state(Gst.State.PLAYING)
    try:
        listen(bus)
    except KeyboardInterrupt:
        # Stopping posts the summary. Going on to NULL would empty the bus.
        pipeline.set_state(Gst.State.READY)
        listen(bus, until_idle=True)
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main(sys.argv[1:])
