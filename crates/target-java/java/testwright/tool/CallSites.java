package testwright.tool;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;
import testwright.runtime.Ambient;
import testwright.runtime.Blame;
import testwright.runtime.Clients;
import testwright.runtime.Operands;
import testwright.runtime.Orders;
import testwright.runtime.Probe;
import testwright.runtime.Statics;

/** Puts the runtime's hooks around calls into the JDK. */
final class CallSites {
  private enum When {
    BEFORE,
    /** It is given the result first, and gives the one that counts. */
    INSTEAD,
    /** It is given a copy of the result, or of the new object. */
    AFTER
  }

  /** The arguments are the positions of the call's operands, or texts. */
  private record Hook(Pattern calls, When when, Class<?> owner, String name, Object... arguments) {}

  private static final List<Hook> CLOCKS =
      List.of(
          instead("lang/System.currentTimeMillis.*", "millis"),
          instead("time/Clock.system.*", "clock"),
          after("util/Date.<init>\\(\\)V", Ambient.class, "date"),
          after(
              "util/(Gregorian)?Calendar.(getInstance|<init>)\\((Ljava/util/\\w*;)*\\).*",
              Ambient.class,
              "calendar"));

  private static final List<Hook> AMBIENT =
      List.of(
          instead("lang/System.nanoTime.*", "nanos"),
          instead("lang/(Strict)?Math.random.*", "fraction"),
          instead("lang/(Runtime.availableProcessors|System.identityHashCode).*", "count"),
          instead(
              "lang/(Runtime.\\w*Memory|Thread.(getId|threadId)|ProcessHandle.pid).*", "amount"),
          instead("lang/System.getProperty.*", "property", 0),
          reordered("util/Set.(of|copyOf)\\(.*", "reorderSet"),
          reordered("util/Map.(of|ofEntries|copyOf)\\(.*", "reorderMap"),
          reordered("util/stream/Collectors.toUnmodifiableSet.*", "reorderingSets"),
          reordered("util/stream/Collectors.toUnmodifiableMap.*", "reorderingMaps"),
          before(
              "util/(concurrent/Concurrent)?(Hash)?(Map|Set)\\.(keySet|values|entrySet|iterator|forEach|stream).*",
              Orders.class,
              "walk",
              0),
          instead("lang/System.getenv\\(L.*", "variable"),
          after("util/Random.<init>\\(\\)V", Ambient.class, "seed"),
          before(
              "(util/(UUID.randomUUID|SplittableRandom.<init>\\(\\)|Collections.shuffle\\([^;]*;\\)|concurrent/ThreadLocalRandom)|security/SecureRandom).*",
              Ambient.class,
              "draw"),
          before("lang/System.(getenv|getProperties).*", Ambient.class, "readVariable"),
          before(
              "(lang/Thread.start|util/Timer.<init>|util/concurrent/\\w*\\.(execute|submit|schedule|invoke|fork|\\w*Async)|.*\\.parallel).*",
              Ambient.class,
              "startThread"),
          before("lang/reflect/Method.invoke.*", Statics.class, "invoke", 0),
          before("lang/reflect/Field.set(?!Accessible).*", Statics.class, "write", 0),
          before("lang/.*\\.defineClass.*", Statics.class, "defineClass"),
          before("lang/Thread.sleep\\(J.*", Ambient.class, "sleep", 0),
          before("util/concurrent/TimeUnit.sleep.*", Ambient.class, "sleepIn", 0, 1),
          before("lang/System.exit.*", Ambient.class, "exit", 0),
          before("lang/Runtime.(exit|halt).*", Ambient.class, "exit", 1),
          refuse("lang/System.(set|clear)Propert.*", "change a system property"),
          refuse("lang/System.set(In|Out|Err).*", "replace a standard stream"),
          refuse("lang/Runtime.addShutdownHook.*", "add a shutdown hook"),
          refuse(
              "(\\w*/\\w*.setDefault|lang/System.setSecurityManager|security/Security.(add|insert|remove|set)).*",
              "change a default of the whole JVM"));

  private static final List<Hook> SIZES =
      List.of(
          before(
              "(util/\\w*(List|Map|Set|Deque|Queue)|lang/StringBu\\w*|io/\\w*(Writer|OutputStream)).<init>\\(I.*",
              Probe.class,
              "size",
              1),
          before(
              "(lang/(String.repeat|StringBu\\w*.setLength)|.*\\.ensureCapacity|util/Arrays.copyOf\\(.*|lang/reflect/Array.newInstance\\(.*)\\(?I\\).*",
              Probe.class,
              "size",
              1),
          before("(nio/\\w*Buffer.allocate|util/Collections.nCopies).*", Probe.class, "size", 0),
          before(
              "math/Big\\w*.(setScale|pow|movePoint\\w*|scaleByPowerOfTen|shift\\w*|setBit)\\(I.*",
              Probe.class,
              "exponent",
              1),
          before("math/BigDecimal.valueOf\\(JI.*", Probe.class, "exponent", 1),
          before("math/BigDecimal.(divide|<init>)\\(L[^;]*;I.*", Probe.class, "exponent", 2),
          after("math/BigDecimal.<init>\\((Ljava/lang/String|\\[C).*", Probe.class, "decimal"));

  private static final List<Hook> COMPARISONS =
      List.of(
          before(
              "(lang/(String|Object).(equals|equalsIgnoreCase|compareTo|contentEquals)|util/Objects.equals)\\(.*",
              Operands.class,
              "same",
              0,
              1),
          before(
              "lang/String.(startsWith|endsWith|contains|indexOf|lastIndexOf|split|replace)\\(L.*",
              Operands.class,
              "sought",
              0,
              1),
          before("lang/String.(indexOf|lastIndexOf)\\(I.*", Operands.class, "soughtChar", 0, 1),
          before(
              "util/(concurrent/)?\\w*(Map.(get|getOrDefault|containsKey)|(Set|List|Collection).contains)\\(Ljava/lang/Object;.*",
              Operands.class,
              "among",
              0,
              1),
          before(
              "util/Arrays.binarySearch\\(\\[Ljava/lang/Object;L.*",
              Operands.class,
              "among",
              0,
              1));

  private static final Hook MADE = after("", Blame.class, "made");
  private static final Pattern NOW =
      Pattern.compile("java/time/[\\w/]*\\.now\\((Ljava/time/ZoneId;)?\\).*");

  private final Classes classes;
  private final Map<String, List<Hook>> known = new HashMap<>();

  CallSites(Classes classes) {
    this.classes = classes;
  }

  void rewrite(ClassNode owner, MethodNode method, boolean reportsComparisons) {
    for (AbstractInsnNode step : method.instructions) {
      if (step instanceof InvokeDynamicInsnNode site && site.bsm.getName().equals("metafactory")) {
        site.bsmArgs[1] = throughBridge(owner, (Handle) site.bsmArgs[1]);
      }
    }
    shareClients(method);
    hookClocks(method);
    apply(method, AMBIENT);
    guardSizes(method);
    if (reportsComparisons) {
      apply(method, COMPARISONS);
    }
  }

  void guardSizes(MethodNode method) {
    apply(method, SIZES);
    for (AbstractInsnNode step : method.instructions.toArray()) {
      boolean isArray =
          step.getOpcode() == Opcodes.NEWARRAY || step.getOpcode() == Opcodes.ANEWARRAY;
      if (isArray && Code.before(step).getOpcode() > Opcodes.SIPUSH) {
        method.instructions.insertBefore(
            step, Code.of(Code.op(Opcodes.DUP), Code.hook(Probe.class, "size")));
      }
    }
  }

  /** Says whether it reads any. */
  boolean hookClocks(MethodNode method) {
    int size = method.instructions.size();
    for (AbstractInsnNode step : method.instructions.toArray()) {
      if (step instanceof MethodInsnNode call
          && call.name.equals("now")
          && NOW.matcher(key(call)).matches()) {
        String zone = call.desc.substring(0, call.desc.indexOf(')') + 1);
        String name = zone.equals("()") ? "systemDefaultZone" : "system";
        method.instructions.insertBefore(
            call,
            new MethodInsnNode(
                Opcodes.INVOKESTATIC, "java/time/Clock", name, zone + "Ljava/time/Clock;"));
        call.desc = call.desc.replace(zone, "(Ljava/time/Clock;)");
      }
    }
    apply(method, CLOCKS);
    return method.instructions.size() > size;
  }

  private static void shareClients(MethodNode method) {
    for (AbstractInsnNode step : method.instructions.toArray()) {
      String key = step instanceof MethodInsnNode call ? call.owner + "." + call.name : "";
      if (key.matches("java/net/http/HttpClient(.newHttpClient|.Builder.build)")) {
        method.instructions.set(
            step, Code.hook(Clients.class, key.endsWith(".build") ? "build" : "plain"));
      }
    }
  }

  /** A method reference is no call that a hook could stand beside. */
  private Handle throughBridge(ClassNode owner, Handle handle) {
    int opcode =
        Map.of(
                Opcodes.H_INVOKESTATIC,
                Opcodes.INVOKESTATIC,
                Opcodes.H_INVOKEVIRTUAL,
                Opcodes.INVOKEVIRTUAL)
            .getOrDefault(handle.getTag(), Opcodes.NOP);
    MethodInsnNode call =
        new MethodInsnNode(opcode, handle.getOwner(), handle.getName(), handle.getDesc());
    boolean isHooked =
        NOW.matcher(key(call)).matches()
            || !hooks(call, CLOCKS).isEmpty()
            || !hooks(call, AMBIENT).isEmpty();
    if (opcode == Opcodes.NOP || !isHooked) {
      return handle;
    }
    MethodNode bridge = Code.bridge(owner, call);
    return new Handle(
        Opcodes.H_INVOKESTATIC, owner.name, bridge.name, bridge.desc, Code.isInterface(owner));
  }

  private void apply(MethodNode method, List<Hook> table) {
    int unmade = 0;
    for (AbstractInsnNode step : method.instructions.toArray()) {
      unmade += step.getOpcode() == Opcodes.NEW ? 1 : 0;
      if (step instanceof MethodInsnNode call) {
        List<Hook> hooks = new ArrayList<>(hooks(call, table));
        // A constructor that calls another leaves no object on the stack.
        if (call.name.equals("<init>") && unmade == 0) {
          hooks.removeIf(hook -> hook.when() == When.AFTER);
        } else if (call.name.equals("<init>")) {
          unmade--;
          if (table == AMBIENT && classes.isException(call.owner)) {
            hooks.add(MADE);
          }
        }
        hooks.forEach(hook -> plant(method, call, hook));
      }
    }
  }

  /** The operands wait in fresh variables, from which the hook gets those that it wants. */
  private static void plant(MethodNode method, MethodInsnNode call, Hook hook) {
    List<Type> operands = Code.operands(call);
    int first =
        Stream.of(hook.arguments())
            .mapToInt(it -> it instanceof Integer at ? at : operands.size())
            .min()
            .orElse(operands.size());
    InsnList stores = new InsnList();
    InsnList loads = new InsnList();
    for (int at = first; at < operands.size(); at++) {
      stores.insert(variable(method, operands, at, Opcodes.ISTORE));
      loads.add(variable(method, operands, at, Opcodes.ILOAD));
    }
    InsnList own = hook.when() == When.AFTER ? Code.of(Code.op(Opcodes.DUP)) : new InsnList();
    for (Object argument : hook.arguments()) {
      own.add(
          argument instanceof Integer at
              ? variable(method, operands, at, Opcodes.ILOAD)
              : new LdcInsnNode(argument));
    }
    own.add(Code.hook(hook.owner(), hook.name()));
    method.instructions.insertBefore(
        call, hook.when() == When.BEFORE ? Code.of(stores, own, loads) : Code.of(stores, loads));
    method.instructions.insert(call, own);
  }

  private static VarInsnNode variable(MethodNode method, List<Type> operands, int at, int opcode) {
    return new VarInsnNode(operands.get(at).getOpcode(opcode), method.maxLocals + 2 * at);
  }

  private List<Hook> hooks(MethodInsnNode call, List<Hook> table) {
    if (!call.owner.startsWith("java/")) {
      return List.of();
    }
    return known.computeIfAbsent(
        table.get(0).name() + key(call),
        it -> table.stream().filter(hook -> hook.calls().matcher(key(call)).matches()).toList());
  }

  private static String key(MethodInsnNode call) {
    return call.owner + "." + call.name + call.desc;
  }

  private static Hook before(String calls, Class<?> owner, String name, Object... arguments) {
    return new Hook(Pattern.compile("java/" + calls), When.BEFORE, owner, name, arguments);
  }

  private static Hook instead(String calls, String name, Object... arguments) {
    return new Hook(Pattern.compile("java/" + calls), When.INSTEAD, Ambient.class, name, arguments);
  }

  private static Hook reordered(String calls, String name) {
    return new Hook(Pattern.compile("java/" + calls), When.INSTEAD, Orders.class, name);
  }

  private static Hook after(String calls, Class<?> owner, String name) {
    return new Hook(Pattern.compile("java/" + calls), When.AFTER, owner, name);
  }

  private static Hook refuse(String calls, String effect) {
    return before(calls, Ambient.class, "refuse", effect);
  }
}
