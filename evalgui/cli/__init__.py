"""The command-line entry point. Slow imports are deferred until the arguments are parsed."""

import io
import os
import sys
from collections.abc import Sequence

from evalgui.cli.arguments import (
    ParsedArguments,
    detect_language,
    parse_arguments,
    parse_window_size,
)
from evalgui.data.message import InputError, Message
from evalgui.data.version import __version__
from evalgui.options.option import parse_path
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.control_characters import to_printable
from evalgui.text.localizer import Localizer

EXIT_INPUT_ERROR, EXIT_INTERRUPTED, EXIT_BROKEN_PIPE = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    args = list(sys.argv[1:] if argv is None else argv)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    localizer = Localizer(detect_language(args))
    try:
        return _run_command(parse_arguments(args), localizer)
    except InputError as error:
        return _report_error(localizer, error.message)
    except MemoryError:
        return _report_error(localizer, Message("options.out_of_memory"))
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout again at exit, which would raise a second BrokenPipeError.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_BROKEN_PIPE


def _report_error(localizer: Localizer, message: Message) -> int:
    """Print `message` to stderr and return the exit status."""
    print(
        f"evalgui: {to_printable(strip_bidi_controls(localizer.translate(message)))}",
        file=sys.stderr,
    )
    return EXIT_INPUT_ERROR


def _run_command(arguments: ParsedArguments, localizer: Localizer) -> int:
    if arguments.raw_options["help"]:
        from evalgui.cli.help import format_help

        print(format_help(localizer, is_report=arguments.is_report), flush=True)
    elif arguments.raw_options["version"]:
        print(f"evalgui {__version__}", flush=True)
    elif arguments.is_report:
        from evalgui.cli.reporting import write_report

        write_report(arguments, localizer)
    else:
        return _open_window(arguments, localizer)
    return 0


def _open_window(arguments: ParsedArguments, localizer: Localizer) -> int:
    raw_options = arguments.raw_options
    size = parse_window_size(raw_options["size"])
    from evalgui.gui.app import run_application

    return run_application(
        arguments.files,
        raw_options,
        language=localizer.language if raw_options["lang"] else None,
        workspace=raw_options["workspace"],
        size=size,
        screenshot=parse_path(raw_options["screenshot"]) if raw_options["screenshot"] else None,
    )
