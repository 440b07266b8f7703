namespace Terraind.Tests;

internal static class Shortcuts
{
    public static Task<EditResult> DigAsync(this TerrainClient client, Vec3 center, double radius) =>
        client.EditAsync([Brush.Subtract(Shape.Sphere(center, radius))]);

    /// <summary>Digs at the surface, so that the edit is sure to change it.</summary>
    public static async Task<EditResult> DigAtAsync(this TerrainClient client, double x, double z) =>
        await client.DigAsync(new(x, (await client.HeightAsync(x, z))!.Value, z), 3);

    public static async Task<double?> HeightAsync(this TerrainClient client, double x, double z) =>
        (await client.HeightAsync([new Column(x, z)])).Heights[0];
}
