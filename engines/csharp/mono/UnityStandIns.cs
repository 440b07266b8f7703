// Just enough of Unity's scripting API for the sample. These keep what they are given, and draw nothing.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using UnityEngine.Rendering;

namespace UnityEngine.Rendering
{
    public enum IndexFormat { UInt16, UInt32 }

    public enum VertexAttribute { Position, Normal, Color }

    public enum VertexAttributeFormat { Float32, UNorm8 }

    public readonly struct VertexAttributeDescriptor
    {
        public VertexAttributeDescriptor(
            VertexAttribute attribute, VertexAttributeFormat format, int dimension, int stream) =>
            (this.attribute, this.format, this.dimension, this.stream) = (attribute, format, dimension, stream);

        public readonly VertexAttribute attribute;
        public readonly VertexAttributeFormat format;
        public readonly int dimension, stream;
    }
}

namespace UnityEngine
{
    public readonly struct Vector3
    {
        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);

        public readonly float x, y, z;
    }

    public static class Debug
    {
        public static void LogException(Exception exception) => throw exception;

        public static void LogWarning(object message) => throw new InvalidOperationException(message.ToString());
    }

    public class Object
    {
        public static readonly HashSet<Object> Alive = new();

        public static void Destroy(Object target) => Alive.Remove(target);
    }

    public sealed class Mesh : Object
    {
        public readonly Array[] Streams = new Array[4];
        public int[] Triangles = Array.Empty<int>();
        public IndexFormat indexFormat;
        private VertexAttributeDescriptor[] _layout = Array.Empty<VertexAttributeDescriptor>();
        private int _count;

        public Mesh() => Alive.Add(this);

        public void SetVertexBufferParams(int vertexCount, params VertexAttributeDescriptor[] attributes) =>
            (_count, _layout) = (vertexCount, attributes);

        public void SetVertexBufferData<T>(T[] data, int dataStart, int meshBufferStart, int count, int stream)
            where T : struct
        {
            VertexAttributeDescriptor attribute = Array.Find(_layout, each => each.stream == stream);
            int size = attribute.dimension * (attribute.format == VertexAttributeFormat.Float32 ? 4 : 1);
            bool fits = Marshal.SizeOf<T>() == size && dataStart + count == data.Length
                && meshBufferStart + count == _count;
            Streams[stream] = fits ? data : throw new ArgumentException("the data do not fit the layout");
        }

        public void SetTriangles(int[] triangles, int submesh) =>
            Triangles = submesh == 0 ? triangles : throw new ArgumentOutOfRangeException(nameof(submesh));
    }

    public sealed class GameObject : Object
    {
        public readonly string name;
        public readonly Transform transform = new();
        public readonly List<Component> Components = new();

        public GameObject(string name)
        {
            this.name = name;
            Alive.Add(this);
        }

        public T AddComponent<T>()
            where T : Component, new()
        {
            var component = new T { gameObject = this };
            Components.Add(component);
            return component;
        }
    }

    public sealed class Material : Object { }

    public class Component : Object { public GameObject gameObject = null!; }

    public class MonoBehaviour : Component { }

    public sealed class Transform : Component { public Vector3 position; }

    public sealed class MeshRenderer : Component { public Material? sharedMaterial; }

    public sealed class MeshFilter : Component { public Mesh sharedMesh = null!; }

    public sealed class MeshCollider : Component { public Mesh sharedMesh = null!; }
}
