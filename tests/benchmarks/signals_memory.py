"""`python -m tests.benchmarks.signals_memory`: the peak memory of ``task=analyze`` on an hour of video (Linux only)."""

import os
import resource
import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

import av

from fhgbench.corpora import manifest
from fhgbench.runtime.files import get_datasets_directory

DURATION = 3600  # seconds


def write_looped_video(path, source):
    """Repeat the video packets of `source`, without encoding them again."""
    with av.open(path, "w") as output:
        offset, stream = Fraction(0), None
        while offset < DURATION:
            with av.open(source) as container:
                source_stream = container.streams.video[0]
                stream = stream or output.add_stream_from_template(source_stream)
                for packet in container.demux(source_stream):
                    if packet.size:
                        ticks = round(offset / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + ticks, packet.dts + ticks, stream
                        output.mux(packet)
                offset += source_stream.duration * source_stream.time_base


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        write_looped_video(
            Path(directory, "hour.mp4"), manifest.load(get_datasets_directory() / "javanese").clips[0].video.path
        )
        arguments = ["task=analyze", "input=hour.mp4", "output=out", "review=true", "n_jobs=1"]
        environment = os.environ | {"FHGBENCH_RUNS": "runs", "FHGBENCH_DATASETS": str(get_datasets_directory())}
        subprocess.run([sys.executable, "-m", "fhgbench", *arguments], check=True, cwd=directory, env=environment)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"peak memory {usage.ru_maxrss * 1024 / 1e6:.0f} MB, CPU time {usage.ru_utime + usage.ru_stime:.0f} s")
