"""Triangle rasterisation with a depth buffer."""

import numpy as np
from numba import njit


@njit(cache=True)
def rasterise_triangles(
    vertices: np.ndarray, attributes: np.ndarray, triangles: np.ndarray, width: int, height: int
) -> tuple[np.ndarray, np.ndarray]:
    """Interpolate vertex attributes over the nearest triangle at each pixel.

    Parameters
    ----------
    vertices : ndarray of shape (n_vertices, 3)
        x and y in pixels, and depth.
    attributes : ndarray of shape (n_vertices, n_attributes)
        The values to interpolate.
    triangles : ndarray of shape (n_triangles, 3)
        Vertex indices.
    width, height : int
        The output size in pixels.

    Returns
    -------
    depth : ndarray of shape (height, width)
        Infinite where no triangle covers the pixel.
    attribute_maps : ndarray of shape (n_attributes, height, width)
        0 where no triangle covers the pixel.
    """
    depth = np.full((height, width), np.inf, np.float32)
    attribute_maps = np.zeros((attributes.shape[1], height, width), np.float32)
    for triangle_index in range(len(triangles)):
        a, b, c = triangles[triangle_index]
        ax, ay, bx, by = vertices[a, 0], vertices[a, 1], vertices[b, 0], vertices[b, 1]
        cx, cy = vertices[c, 0], vertices[c, 1]
        determinant = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if determinant == 0:
            continue
        top, bottom = max(int(np.ceil(min(ay, by, cy))), 0), min(int(np.floor(max(ay, by, cy))) + 1, height)
        left, right = max(int(np.ceil(min(ax, bx, cx))), 0), min(int(np.floor(max(ax, bx, cx))) + 1, width)
        for y in range(top, bottom):
            for x in range(left, right):
                # Barycentric coordinates.
                weight_b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / determinant
                weight_c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / determinant
                weight_a = 1 - weight_b - weight_c
                z = weight_a * vertices[a, 2] + weight_b * vertices[b, 2] + weight_c * vertices[c, 2]
                if min(weight_a, weight_b, weight_c) > -1e-9 and z < depth[y, x]:
                    depth[y, x] = z
                    for k in range(attributes.shape[1]):
                        attribute_maps[k, y, x] = (
                            weight_a * attributes[a, k] + weight_b * attributes[b, k] + weight_c * attributes[c, k]
                        )
    return depth, attribute_maps
