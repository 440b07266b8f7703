"""Our mesher beside VTK's Flying Edges, each on one thread and on the same chunks."""

import json
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
from chart import Figure
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkSMPTools
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

ROUNDS = 7
SIDE = 33


def time_vtk(samples: Path) -> dict[str, float]:
    """Mean microseconds a chunk. As with our mesher, the samples are in the processor's cache."""
    chunks = np.fromfile(samples, "f4").reshape(-1, SIDE**3)
    mesher = vtkFlyingEdges3D()
    mesher.SetValue(0, 0)
    mesher.ComputeNormalsOn()
    mesher.ComputeScalarsOff()
    seconds, triangles = 0.0, 0
    for chunk in chunks:
        image = vtkImageData()
        image.SetDimensions(SIDE, SIDE, SIDE)
        image.GetPointData().SetScalars(numpy_to_vtk(chunk))
        mesher.SetInputData(image)
        mesher.Update()
        mesher.Modified()
        began = time.perf_counter()
        mesher.Update()
        seconds += time.perf_counter() - began
        triangles += mesher.GetOutput().GetNumberOfCells()
    count = len(chunks)
    return {"chunks": count, "vtk": seconds * 1e6 / count, "vtk_triangles": triangles / count}


def run(build: Path, scratch: Path) -> list[Figure]:
    figures = []
    vtkSMPTools.Initialize(1)
    samples = scratch / "samples"
    print("| Level | Chunks | Triangles (VTK's) | VTK µs | Meshing µs | Sampling µs ", end="")
    print("| Meshing ÷ VTK | Both ÷ VTK |\n" + "|---" * 8 + "|")
    for lod in (0, 3, 6):
        rounds = []
        for _ in range(ROUNDS):
            ours = subprocess.check_output([build / "tests/bench/bench_meshing", str(lod), samples])
            rounds.append(json.loads(ours) | time_vtk(samples))
        m = {key: statistics.median(each[key] for each in rounds) for key in rounds[0]}
        print(
            f"| {lod} | {m['chunks']} | {m['triangles']:.0f} ({m['vtk_triangles']:.0f}) "
            f"| {m['vtk']:.0f} | {m['meshing']:.0f} | {m['sampling']:.0f} "
            f"| {m['meshing'] / m['vtk']:.2f} | {(m['meshing'] + m['sampling']) / m['vtk']:.2f} |"
        )
        if lod == 0:
            figures.append(Figure("Mesh a chunk", "VTK", m["vtk"] / m["meshing"]))
            both = m["meshing"] + m["sampling"]
            figures.append(Figure("Sample and mesh", "VTK meshing", m["vtk"] / both))
    return figures
