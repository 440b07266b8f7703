using System.Diagnostics;
using System.Reflection;

// Runs each public static method of the classes named *Tests. A test framework would need a NuGet source.
MethodInfo[] tests = Assembly.GetExecutingAssembly().GetTypes()
    .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
    .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
    .Where(test => args.All(Name(test).Contains))
    .ToArray();

int failures = 0;
await Parallel.ForEachAsync(tests, new ParallelOptions { MaxDegreeOfParallelism = 3 }, async (test, cancel) =>
{
    var clock = Stopwatch.StartNew();
    try
    {
        await ((Task)test.Invoke(null, null)!).WaitAsync(2 * Patience, cancel);
        Console.WriteLine($"ok   {Name(test)} ({clock.Elapsed.TotalSeconds:F1} s)");
    }
    catch (Exception failure)
    {
        Interlocked.Increment(ref failures);
        Console.WriteLine($"FAIL {Name(test)}: {failure}");
    }
});
Console.WriteLine($"{tests.Length - failures} passed, {failures} failed");
return failures == 0 && tests.Length > 0 ? 0 : 1;

static string Name(MethodInfo test) => $"{test.DeclaringType!.Name}.{test.Name}";
