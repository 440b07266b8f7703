using System.Collections.Generic;
using System.Linq;

namespace Terraind;

/// <summary>
/// A change to a view's chunks. Drop the removed ones and put in the added ones, all in one frame.
/// Your chunks then do not overlap, and have no crack within the view's radius of <see cref="Position"/>.
/// </summary>
public sealed class Commit
{
    internal Commit()
    {
    }

    /// <summary>Drop these first. You hold each of them. A chunk that is replaced is listed here too.</summary>
    public IReadOnlyList<ChunkKey> Removed { get; internal set; } = [];

    /// <summary>Then put these in. None is empty.</summary>
    public IReadOnlyList<Chunk> Added { get; internal set; } = [];

    /// <summary>The position that the chunks are arranged around, which is one that you sent.</summary>
    public Vec3 Position { get; internal set; }

    /// <summary>The revision that every chunk now shows.</summary>
    public long Revision { get; internal set; }

    /// <summary>All ground this near to <see cref="Position"/> is at the finest level, so a player can spawn.</summary>
    public double FineRadius { get; internal set; }

    /// <summary>Whether nothing more is coming for that position and revision.</summary>
    public bool Settled { get; internal set; }
}

/// <summary>
/// Merges the commits that a game has not taken into the one that leads from the chunks that it holds
/// to the latest. So it never keeps more than one view's worth of meshes.
/// </summary>
internal sealed class CommitMerger
{
    private readonly HashSet<ChunkKey> _held = [];
    private readonly HashSet<ChunkKey> _removed = [];
    private readonly Dictionary<ChunkKey, Chunk> _added = [];
    private Commit? _latest;

    public void Add(Commit commit)
    {
        foreach (ChunkKey key in commit.Removed)
        {
            Remove(key);
        }
        foreach (Chunk chunk in commit.Added)
        {
            Remove(chunk.Key);
            _added[chunk.Key] = chunk;
        }
        _latest = commit;
    }

    /// <summary>Follow it with <see cref="Add"/>, before the next <see cref="Take"/>.</summary>
    public void RemoveAll()
    {
        _added.Clear();
        _removed.UnionWith(_held);
    }

    public Commit? Take()
    {
        if (_latest is not { } commit)
        {
            return null;
        }
        commit.Removed = _removed.ToArray();
        commit.Added = _added.Values.ToArray();
        _held.ExceptWith(_removed);
        _held.UnionWith(_added.Keys);
        _removed.Clear();
        _added.Clear();
        _latest = null;
        return commit;
    }

    private void Remove(ChunkKey key)
    {
        _added.Remove(key);
        if (_held.Contains(key))
        {
            _removed.Add(key);
        }
    }
}
