// A sample. It has NOT been run in Unity: the tests run it on Mono, against stand-ins for Unity's types.
#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;
using UnityEngine;
using UnityEngine.Rendering;

namespace Terraind.Samples
{
    /// <summary>Shows the terrain around a target, with colliders near it.</summary>
    public sealed class TerrainStreamer : MonoBehaviour
    {
        public string Address = "127.0.0.1:7373";
        public Transform Target = null!;
        public Material Material = null!; // Its shader should show vertex colours.
        public float Radius = 1000;

        private static readonly VertexAttributeDescriptor[] Layout =
        {
            new(VertexAttribute.Position, VertexAttributeFormat.Float32, 3, stream: 0),
            new(VertexAttribute.Normal, VertexAttributeFormat.Float32, 3, stream: 1),
            new(VertexAttribute.Color, VertexAttributeFormat.UNorm8, 4, stream: 2),
        };

        private readonly Dictionary<ChunkKey, MeshFilter> _chunks = new();
        private CancellationTokenSource? _enabled;
        private View? _view;
        private (Vec3 Center, double Radius) _solid;
        private string? _lastWarning;

        /// <summary>Set it from code before this is enabled, so that no token is saved in the scene.</summary>
        public string? Token { get; set; }

        /// <summary>Whether the ground around the target has its colliders. A teleport makes it false.</summary>
        public bool IsReady => _solid.Radius > (_solid.Center - Position).Length + 2;

        private Vec3 Position => new(Target.position.x, Target.position.y, Target.position.z);

        private async void OnEnable()
        {
            CancellationToken disabled = (_enabled = new CancellationTokenSource()).Token;
            var options = new TerrainOptions
            {
                Address = Address,
                Token = Token,
                LeftHanded = true,
                Timeout = Timeout.InfiniteTimeSpan,
            };
            try
            {
                TerrainClient client = await TerrainClient.ConnectAsync(options, disabled);
                disabled.Register(client.Dispose);
                View view = await client.ViewAsync(Position, Radius, disabled);
                disabled.ThrowIfCancellationRequested();
                _view = view;
                if (await client.Closed is { } failure)
                {
                    Debug.LogException(failure);
                }
            }
            catch (Exception) when (disabled.IsCancellationRequested)
            {
                // OnDisable came first.
            }
        }

        private void Update()
        {
            if (_view?.Error is { } error && error.Message != _lastWarning)
            {
                Debug.LogWarning(_lastWarning = error.Message);
            }
            _view?.Move(Position);
            if (_view is null || !_view.TryTake(out Commit? commit))
            {
                return;
            }
            foreach (ChunkKey key in commit.Removed)
            {
                Hide(key);
            }
            foreach (Chunk chunk in commit.Added)
            {
                Show(chunk);
            }
            _solid = (commit.Position, commit.FineRadius);
        }

        private void OnDisable()
        {
            _enabled?.Cancel();
            (_view, _solid) = (null, default);
            new List<ChunkKey>(_chunks.Keys).ForEach(Hide);
        }

        private void Show(Chunk chunk)
        {
            MeshData data = chunk.Mesh;
            int count = data.Positions.Length;
            var mesh = new Mesh { indexFormat = IndexFormat.UInt32 };
            mesh.SetVertexBufferParams(count, Layout);
            mesh.SetVertexBufferData(data.Positions, 0, 0, count, stream: 0);
            mesh.SetVertexBufferData(data.Normals, 0, 0, count, stream: 1);
            mesh.SetVertexBufferData(data.Colors, 0, 0, count, stream: 2);
            mesh.SetTriangles(data.Indices, 0);

            var piece = new GameObject("Chunk");
            piece.transform.position = new Vector3((float)chunk.Origin.X, (float)chunk.Origin.Y, (float)chunk.Origin.Z);
            piece.AddComponent<MeshRenderer>().sharedMaterial = Material;
            (_chunks[chunk.Key] = piece.AddComponent<MeshFilter>()).sharedMesh = mesh;
            if (chunk.Key.Lod == 0)
            {
                piece.AddComponent<MeshCollider>().sharedMesh = mesh;
            }
        }

        private void Hide(ChunkKey key)
        {
            if (_chunks.Remove(key, out MeshFilter? filter) && filter != null)
            {
                Destroy(filter.sharedMesh);
                Destroy(filter.gameObject);
            }
        }
    }
}
