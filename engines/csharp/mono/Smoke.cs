using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;
using Terraind.Samples;
using UnityEngine;

namespace Terraind.Tests
{
    /// <summary>
    /// Plays the Unity sample in a loop of frames, on a plane at y = 0.5. It takes an address and the edit token.
    /// </summary>
    internal sealed class Smoke : SynchronizationContext
    {
        private readonly ConcurrentQueue<Action> _posted = new();
        private readonly TerrainStreamer _streamer =
            new() { Target = new Transform { position = new Vector3(5, 2, 500) }, Radius = 200 };

        public override void Post(SendOrPostCallback d, object? state) => _posted.Enqueue(() => d(state));

        private static void Main(string[] args)
        {
            var game = new Smoke();
            SetSynchronizationContext(game);
            game.Play(new TerrainOptions { Address = args[0], Token = args[1], LeftHanded = true });
            Console.WriteLine(Type.GetType("Mono.Runtime") is null ? "not Mono" : "passed on Mono");
        }

        private static double LowestCollider() => UnityEngine.Object.Alive.OfType<GameObject>()
            .SelectMany(piece => piece.Components.OfType<MeshCollider>())
            .Min(collider => collider.gameObject.transform.position.y
                + ((System.Numerics.Vector3[])collider.sharedMesh.Streams[0]).Min(at => at.Y));

        private void Play(TerrainOptions options)
        {
            using TerrainClient backend = Await(TerrainClient.ConnectAsync(options));
            _streamer.Address = options.Address;
            _streamer.Token = Await(backend.GrantAsync("ann")).Token;
            Send("OnEnable");
            PlayUntil(() => _streamer.IsReady && Math.Abs(LowestCollider() - 0.5) < 0.01);

            Await(backend.EditAsync(new[] { Brush.Subtract(Shape.Sphere(new Vec3(5, 0, 500), 4.5)) }));
            PlayUntil(() => Math.Abs(LowestCollider() + 4.5) < 0.05);
            byte[] pit = Await(backend.CopyAsync(new Vec3(-3, -8, 492), new Vec3(13, 2, 508))).Data;
            Await(backend.EditAsync(new[] { Brush.Paste(pit, new Vec3(-3, -18, 492)) }));
            PlayUntil(() => Math.Abs(LowestCollider() + 14.5) < 0.05);

            _streamer.Target.position = new Vector3(5, 2, 9000);
            if (_streamer.IsReady)
            {
                throw new InvalidOperationException("the ground is ready straight after a teleport");
            }
            PlayUntil(() => _streamer.IsReady);
            Send("OnDisable");
            PlayUntil(() => UnityEngine.Object.Alive.Count == 0);

            // libterrain calls back for a second token.
            int tokens = 0;
            options.Token = null;
            options.RenewToken = async cancel =>
            {
                Interlocked.Increment(ref tokens);
                return (await backend.GrantAsync(new GrantArgs("bob") { Ttl = 2 }, cancel)).Token;
            };
            using TerrainClient player = Await(TerrainClient.ConnectAsync(options));
            PlayUntil(() => tokens > 1);
        }

        private T Await<T>(Task<T> task)
        {
            PlayUntil(() => task.IsCompleted);
            return task.Result;
        }

        private void PlayUntil(Func<bool> holds)
        {
            for (int frame = 0; !holds(); frame++)
            {
                while (_posted.TryDequeue(out Action? continuation))
                {
                    continuation();
                }
                Send("Update");
                Thread.Sleep(frame < 3000 ? 10 : throw new TimeoutException());
            }
        }

        private void Send(string message) =>
            typeof(TerrainStreamer).GetMethod(message, BindingFlags.NonPublic | BindingFlags.Instance)!
                .Invoke(_streamer, null);
    }
}
