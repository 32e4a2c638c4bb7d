package testwright.tool;

import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.BasicInterpreter;
import org.objectweb.asm.tree.analysis.BasicValue;

/**
 * What each method does with its arguments. It is an estimate: a wrong one costs a test its best
 * assertion, and never makes it fail.
 */
final class Effects {
  /** Each number has a bit for each argument. A receiver is the first. */
  static final class Summary {
    long changed;
    long comparedWithNull;

    /** The result may be, or be a part of, one of these. */
    long returned;

    /** It may give something else than its receiver. */
    boolean givesOther;

    /** The arguments that are tested for being of each class. */
    final Map<String, Long> testedFor = new TreeMap<>();
  }

  /** The methods of libraries that change their receiver. */
  static final Pattern CHANGING =
      Pattern.compile(
          "(add|put|remove|set|clear|append|write|read|next|previous|poll|push|pop|offer|close"
              + "|flush|sort|insert|delete|skip|reset|update|print|retain|replace|compute|merge"
              + "|accept|increment|decrement|getAnd|compareAnd|mark|unread|flip|drain|take|digest"
              + "|doFinal|newLine|transferTo|forEachRemaining|format|lock|unlock)([A-Z].*|ln|f)?");

  private static final Pattern UNCHANGING_CLASSES =
      Pattern.compile(
          "java/(lang/(String|Class|Integer|Long|Character)|math/.*|time/.*|net/.*)|.*/Path");

  /** These give something that can be changed without changing their receiver. */
  private static final Pattern COPYING =
      Pattern.compile("iterator|listIterator|stream|clone|matcher|to[A-Z].*|copyOf.*|getBytes");

  /** A null that only meets one of these shows nothing about its function. */
  private static final Pattern INSISTING = Pattern.compile("(check|require)?[nN]o[nt]Null");

  /** A call that can run more methods than this is judged by the first of them. */
  private static final int MOST_CALLEES = 12;

  private final Classes classes;
  private final Map<MethodNode, Summary> summaries = new IdentityHashMap<>();
  private final Map<String, List<Classes.Method>> callees = new HashMap<>();
  private final Set<String> fieldsComparedWithNull = new HashSet<>();

  Effects(Classes classes) {
    this.classes = classes;
    for (ClassNode type : classes.all()) {
      for (MethodNode method : type.methods) {
        for (AbstractInsnNode step : method.instructions) {
          if (isNullTest(step) && step.getPrevious() instanceof FieldInsnNode field) {
            fieldsComparedWithNull.add(field.owner + field.name);
          }
        }
      }
    }
  }

  /** Of a call that may run any of these. */
  Summary of(List<Classes.Method> methods) {
    Summary joint = new Summary();
    for (Classes.Method method : methods.subList(0, Math.min(methods.size(), MOST_CALLEES))) {
      Summary own = of(method);
      joint.changed |= own.changed;
      joint.comparedWithNull |= own.comparedWithNull;
      joint.returned |= own.returned;
      joint.givesOther |= own.givesOther;
      own.testedFor.forEach((type, bits) -> joint.testedFor.merge(type, bits, (a, b) -> a | b));
    }
    return joint;
  }

  private Summary of(Classes.Method method) {
    Summary summary = summaries.get(method.node());
    if (summary == null) {
      summary = new Summary();
      summaries.put(method.node(), summary);
      try {
        new Analyzer<>(new Follower(method.node(), summary))
            .analyze(method.owner().name, method.node());
      } catch (AnalyzerException unusual) {
        summary.changed = -1;
      }
      // Such a method changes no more than a cache.
      if (method.node().desc.matches("\\(\\)[^V].*")
          && method
              .node()
              .name
              .matches(
                  "hashCode|toString|size|values|(key|entry|navigableKey)Set|descending(Map|KeySet)|(is|has|get(?!And|Next))[A-Z].*")) {
        summary.changed = 0;
      }
    }
    return summary;
  }

  private static boolean isNullTest(AbstractInsnNode step) {
    return step.getOpcode() == Opcodes.IFNULL || step.getOpcode() == Opcodes.IFNONNULL;
  }

  /** An object, with the arguments that it may be and those that it may be a part of. */
  private static final class Origin extends BasicValue {
    final long same;
    final long within;

    Origin(long same, long within) {
      super(REFERENCE_VALUE.getType());
      this.same = same;
      this.within = within | same;
    }

    static Origin of(BasicValue value) {
      return value instanceof Origin origin ? origin : new Origin(0, 0);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Origin origin && origin.same == same && origin.within == within;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(within);
    }
  }

  private final class Follower extends BasicInterpreter {
    private final Summary summary;
    private final boolean isConstructor;
    private int arguments;

    Follower(MethodNode method, Summary summary) {
      super(ASM9);
      this.summary = summary;
      isConstructor = method.name.equals("<init>");
    }

    @Override
    public BasicValue newValue(Type type) {
      BasicValue plain = super.newValue(type);
      return plain != null && plain.isReference() ? new Origin(0, 0) : plain;
    }

    @Override
    public BasicValue newParameterValue(boolean isInstanceMethod, int local, Type type) {
      int at = arguments++;
      boolean isNew = isConstructor && at == 0;
      BasicValue plain = newValue(type);
      return plain.isReference() && !isNew && at < Long.SIZE ? new Origin(1L << at, 0) : plain;
    }

    @Override
    public BasicValue unaryOperation(AbstractInsnNode step, BasicValue value)
        throws AnalyzerException {
      Origin origin = Origin.of(value);
      summary.comparedWithNull |= isNullTest(step) ? origin.same : 0;
      if (step.getOpcode() == INSTANCEOF || step.getOpcode() == CHECKCAST) {
        noteTest(((TypeInsnNode) step).desc, origin.same);
      }
      BasicValue result = step.getOpcode() == CHECKCAST ? value : super.unaryOperation(step, value);
      return step.getOpcode() == GETFIELD ? part(result, origin.within) : result;
    }

    @Override
    public BasicValue binaryOperation(AbstractInsnNode step, BasicValue one, BasicValue other)
        throws AnalyzerException {
      if (step instanceof FieldInsnNode field) {
        summary.changed |= Origin.of(one).within;
        if (fieldsComparedWithNull.contains(field.owner + field.name)) {
          summary.comparedWithNull |= Origin.of(other).same;
        }
      }
      BasicValue result = super.binaryOperation(step, one, other);
      return step.getOpcode() == AALOAD ? part(result, Origin.of(one).within) : result;
    }

    @Override
    public BasicValue ternaryOperation(
        AbstractInsnNode step, BasicValue array, BasicValue index, BasicValue element) {
      summary.changed |= Origin.of(array).within;
      return null;
    }

    @Override
    public BasicValue naryOperation(AbstractInsnNode step, List<? extends BasicValue> values)
        throws AnalyzerException {
      BasicValue result = super.naryOperation(step, values);
      if (!(step instanceof MethodInsnNode call)) {
        return result;
      }
      Summary callee = summaryOf(call);
      long within = 0;
      for (int at = 0; at < Math.min(values.size(), Long.SIZE); at++) {
        Origin origin = Origin.of(values.get(at));
        long bit = 1L << at;
        summary.changed |= (callee.changed & bit) == 0 ? 0 : origin.within;
        within |= (callee.returned & bit) == 0 ? 0 : origin.within;
        if ((callee.comparedWithNull & bit) != 0 && !INSISTING.matcher(call.name).matches()) {
          summary.comparedWithNull |= origin.same;
        }
        callee.testedFor.forEach(
            (type, bits) -> noteTest(type, (bits & bit) == 0 ? 0 : origin.same));
      }
      boolean isChained =
          callee.returned == 1 && !callee.givesOther && call.getOpcode() != INVOKESTATIC;
      return isChained && result != null && result.isReference()
          ? values.get(0)
          : part(result, within);
    }

    @Override
    public void returnOperation(AbstractInsnNode step, BasicValue value, BasicValue expected) {
      summary.returned |= Origin.of(value).within;
      summary.givesOther |= Origin.of(value).same != 1;
    }

    @Override
    public BasicValue merge(BasicValue one, BasicValue other) {
      if (one.isReference() && other.isReference()) {
        Origin first = Origin.of(one);
        Origin second = Origin.of(other);
        return new Origin(first.same | second.same, first.within | second.within);
      }
      return super.merge(one, other);
    }

    private Summary summaryOf(MethodInsnNode call) {
      boolean isVirtual = call.getOpcode() == INVOKEVIRTUAL || call.getOpcode() == INVOKEINTERFACE;
      String key = call.owner + call.name + call.desc + isVirtual;
      if (classes.find(call.owner) != null && !callees.containsKey(key)) {
        callees.put(key, classes.callees(call.owner, call.name, call.desc, isVirtual));
      }
      List<Classes.Method> own = callees.getOrDefault(key, List.of());
      return own.isEmpty() ? ofLibrary(call) : of(own);
    }

    private Summary ofLibrary(MethodInsnNode call) {
      Summary guess = new Summary();
      guess.givesOther = true;
      boolean isStatic = call.getOpcode() == INVOKESTATIC;
      if (isStatic && call.name.matches("sort|fill|reverse|shuffle|swap|addAll|setAll")) {
        guess.changed = 1;
      } else if (call.name.equals("arraycopy")) {
        guess.changed = 1 << 2;
      } else if (!isStatic && !UNCHANGING_CLASSES.matcher(call.owner).matches()) {
        guess.changed = CHANGING.matcher(call.name).matches() ? 1 : 0;
        guess.changed |=
            call.name.matches("read.*|get|nextBytes") && call.desc.startsWith("([") ? 2 : 0;
      }
      guess.comparedWithNull =
          call.name.matches("isNull|nonNull|ofNullable|requireNonNullElse") ? 1 : 0;
      guess.returned = COPYING.matcher(call.name).matches() ? 0 : 1;
      return guess;
    }

    private void noteTest(String type, long bits) {
      if (bits != 0) {
        summary.testedFor.merge(type, bits, (a, b) -> a | b);
      }
    }

    private BasicValue part(BasicValue result, long within) {
      return result != null && result.isReference() ? new Origin(0, within) : result;
    }
  }
}
