using System;
using System.Numerics;

namespace Terraind;

public readonly partial record struct Vec3
{
    /// <summary>The distance from the origin.</summary>
    public double Length => Math.Sqrt((X * X) + (Y * Y) + (Z * Z));

    /// <summary>Widens a vector of floats, such as a mesh's position.</summary>
    public static implicit operator Vec3(Vector3 v) => new(v.X, v.Y, v.Z);

    /// <summary>The sum.</summary>
    public static Vec3 operator +(Vec3 a, Vec3 b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);

    /// <summary>The difference.</summary>
    public static Vec3 operator -(Vec3 a, Vec3 b) => new(a.X - b.X, a.Y - b.Y, a.Z - b.Z);

    /// <summary>The vector, scaled.</summary>
    public static Vec3 operator *(Vec3 v, double scale) => new(v.X * scale, v.Y * scale, v.Z * scale);

    /// <summary>As in <c>(1, 2.5, -3)</c>, in any culture.</summary>
    public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
}
