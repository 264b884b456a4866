// States a certificate's bound, and what it holds for.
import { ShieldCheck } from "lucide-preact";
import type { Certificate } from "../api/protocol";

export function CertificateLine({ certificate }: { certificate: Certificate }) {
  const percent = (share: number) => `${Number((share * 100).toFixed(2))}%`;
  return (
    <div class="verdict good">
      <ShieldCheck />
      <div>
        <b>Certified: at most {percent(certificate.wrong_at_most)} wrong</b>{" "}
        <span class="dim">with {percent(certificate.confidence)} confidence</span>
        <p>
          This holds for goals like the {certificate.cases.toLocaleString()} cases that the team was
          tested on, as {certificate.labelled_by} labelled them.
        </p>
      </div>
    </div>
  );
}
