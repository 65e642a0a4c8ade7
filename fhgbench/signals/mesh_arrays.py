"""The arrays that the Face Mesh tracker adds to a track. Values are pixels, with x and y interleaved."""

from itertools import compress

from fhgbench.signals.templates import MESH_TEMPLATE

OFFSETS_ARRAY = "mesh_offsets"
"""The vertices of `MESH_TEMPLATE` relative to the mean of the 17 points. NaN except in key frames."""

FLOW_ARRAY = "mesh_flow"
"""The optical flow of `FLOW_VERTICES` since the previous key frame. NaN if it could not be measured."""

EYE_ARRAY = "eye"
"""The distance between the lids, and the iris relative to the corners' midpoint. NaN repeats the previous row."""

FLOW_VERTICES = list(compress(MESH_TEMPLATE.indices, MESH_TEMPLATE.fit_mask))
