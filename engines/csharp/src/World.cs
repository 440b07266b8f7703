using System.Linq;

namespace Terraind;

/// <summary>What the daemon's <c>hello</c> said, in the client's hand.</summary>
internal sealed class World
{
    public World(byte[] hello, bool isMirrored)
    {
        var info = new Info(new Reader(hello, Palette));
        Info = isMirrored ? info.Mirrored(info.CellSize) : info;
        foreach (MaterialInfo material in info.Materials.Values)
        {
            Rgb color = material.Color;
            Palette[(byte)material.Id] = new Rgba((byte)color.Red, (byte)color.Green, (byte)color.Blue, 255);
        }
    }

    public Info Info { get; }

    /// <summary>By material id.</summary>
    public Rgba[] Palette { get; } = new Rgba[256];

    /// <summary>Whether a material of an earlier world has another colour in this one.</summary>
    public bool Recolors(World earlier) =>
        earlier.Info.Materials.Values.Any(material => Palette[(byte)material.Id] != earlier.Palette[(byte)material.Id]);
}
