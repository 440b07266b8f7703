using System;
using System.Collections.Generic;
using System.Text;

namespace Terraind;

/// <summary>Writes a call's arguments in MessagePack.</summary>
internal sealed class Writer
{
    private byte[] _bytes = new byte[256];
    private int _size;

    public ArraySegment<byte> Written => new(_bytes, 0, _size);

    /// <summary>Returns the place of the map's count, which <see cref="WriteKey"/> raises.</summary>
    public int BeginMap()
    {
        Put(0xde, 0, 2);
        return _size - 1;
    }

    public void WriteKey(int map, string key)
    {
        _bytes[map] = checked((byte)(_bytes[map] + 1));
        Write(key);
    }

    public void BeginList(int count)
    {
        if (count < 16)
        {
            Put((byte)(0x90 | count), 0, 0);
        }
        else
        {
            Put(0xdd, count, 4);
        }
    }

    public void WriteList<T>(IReadOnlyList<T> items, Action<Writer, T> write)
    {
        BeginList(items.Count);
        for (int i = 0; i < items.Count; i++)
        {
            write(this, items[i] ?? throw new ArgumentException($"item {i} of a list is null"));
        }
    }

    public void WriteEnum(string[] names, int value) => Write((uint)value < names.Length
        ? names[value]
        : throw new ArgumentException($"{value} is none of {string.Join(", ", names)}"));

    public void Write(bool value) => Put(value ? (byte)0xc3 : (byte)0xc2, 0, 0);

    public void Write(long value) => Put(0xd3, value, 8);

    public void Write(double value) => Put(0xcb, BitConverter.DoubleToInt64Bits(value), 8);

    public void Write(string text)
    {
        int size = Encoding.UTF8.GetByteCount(text);
        if (size < 32)
        {
            Put((byte)(0xa0 | size), 0, 0);
        }
        else
        {
            Put(0xdb, size, 4);
        }
        int at = Reserve(size);
        Encoding.UTF8.GetBytes(text, 0, text.Length, _bytes, at);
    }

    public void Write(byte[] bytes)
    {
        Put(0xc6, bytes.Length, 4);
        int at = Reserve(bytes.Length);
        bytes.CopyTo(_bytes, at);
    }

    /// <summary>Writes a type's byte, and then the low bytes of a value, highest first.</summary>
    private void Put(byte type, long value, int size)
    {
        int at = Reserve(1 + size);
        _bytes[at] = type;
        for (int i = size; i > 0; i--, value >>= 8)
        {
            _bytes[at + i] = (byte)value;
        }
    }

    private int Reserve(int size)
    {
        int at = _size;
        _size = checked(at + size);
        if (_size > _bytes.Length)
        {
            Array.Resize(ref _bytes, Math.Max(_size, 2 * _bytes.Length));
        }
        return at;
    }
}
